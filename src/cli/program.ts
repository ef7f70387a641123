import { createRequire } from 'node:module'
import { Command, InvalidArgumentError, Option } from 'commander'
import { FORMATS } from '../transcript/formats.ts'
import { SESSION_CLIENTS } from '../transcript/sessions/clients.ts'

type Run<Args extends unknown[]> = (...args: Args) => number | Promise<number>

/** A command's code loads only when it runs, which keeps `--help` quick. */
function lazily<Args extends unknown[]>(load: () => Promise<{ run: Run<Args> }>): (...args: Args) => Promise<void> {
  return async (...args) => {
    process.exitCode = await (await load()).run(...args)
  }
}

function whole(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text)
    const range = most < Number.MAX_SAFE_INTEGER ? `from ${least} to ${most}` : `of ${least} or more`
    throw new InvalidArgumentError(`Give a whole number ${range}.`)
  }
}

function positive(text: string): number {
  if (/^[\d.]+$/.test(text) && Number(text) > 0) return Number(text)
  throw new InvalidArgumentError('Give a number above 0.')
}

const repeated = (value: string, before: string[] = []): string[] => [...before, value]

const profile = ['--profile <name>', 'a remote Investibook, from ~/.investibook/config.json'] as const

const maxCost = ['--max-cost <usd>', 'start no diagnosis that would take the run past this cost', positive] as const

const yes = ['--yes', 'clear the conversation without asking; a copy is kept under .replayer/'] as const

const publish = ['--publish', 'write to GitHub; without it, nothing is'] as const

const retireExample = async (): Promise<void> => (await import('./example.ts')).retireExample()

export function program(): Command {
  const { version }: { version: string } = createRequire(import.meta.url)('vitest-replayer/package.json')
  const replayer = new Command('replayer')
    .description(
      'Regression tests for agents that diagnose incidents. Run the cases with: npx vitest run\nWith no command, it says where the project stands and what to run next.',
    )
    .version(version)
    .exitOverride()

  replayer.commandsGroup('The loop (freeze, write cases/ID/expected.md, record, gate):')

  replayer
    .command('freeze')
    .description("store what the agent's tools would say now, as the case's snapshot")
    .argument('<id>', 'the case, which need not exist yet')
    .option('--kubernetes', 'the objects and logs that the current kubeconfig can read')
    .option('--namespace <name>', 'only this namespace; may be repeated', repeated)
    .option('--max-log <mb>', 'keep this many megabytes from the end of each log (default: 10)', positive)
    .option('--prometheus <url>', 'the raw samples of this server')
    .option('--match <selector>', 'only these series; may be repeated', repeated)
    .option('--since <duration>', 'how far back the samples go (default: 2h)')
    .option('--until <time>', 'where they end (default: now)')
    .option('--from <transcript>', 'the calls of `tools` in a past run')
    .hook('postAction', retireExample)
    .action(lazily(() => import('./freeze.ts')))

  replayer
    .command('record')
    .description('run cases against the live agent, and record them')
    .argument('[id...]', 'the cases (default: all)')
    .option('--stale', 'only those that are stale or have no recording')
    .option(...profile)
    .option('--workspace <id>', 'clear and reuse this workspace, for one trial of one case')
    .option('--follow-ups <n>', 'at most this many for each trial', whole(0, 3))
    .option('--trials <n>', 'samples for each case', whole(1, 1000))
    .addOption(
      new Option('--more <n>', 'add trials to the recording').argParser(whole(1, 1000)).conflicts(['stale', 'trials']),
    )
    .addOption(
      new Option('--capture', "make the calls of `tools` for real, and add them to the case's snapshot").conflicts([
        'stale',
        'more',
        'profile',
        'workspace',
      ]),
    )
    .addOption(
      new Option('--forget', 'drop earlier trials with the same pins, which the gate would still count').conflicts([
        'stale',
        'more',
      ]),
    )
    .option(...maxCost)
    .option(...yes)
    .hook('postAction', retireExample)
    .action(lazily(() => import('./record.ts')))

  replayer
    .command('gate')
    .description('compare the working tree with a base; exit 1 blocks the pull request')
    .requiredOption('--base <ref>', 'the branch that the change goes into')
    .option('--live', 'run the affected cases against the agent, and record them')
    .option('--budget <n>', 'at most this many live diagnoses, controls included', whole(0))
    .option(...maxCost)
    .option('--accept-unverified', 'allow a skill change that no live trial has put to the test')
    .option('--accept-rubric-changes', 'allow what is green only because the tests changed')
    .option('--json', 'print the result as JSON')
    .option(...publish)
    .option('--pr <n>', 'the pull request to comment on (default: from the workflow event)', whole(1))
    .action(lazily(() => import('./gate.ts')))

  replayer.commandsGroup('Set up, and bring cases:')

  replayer
    .command('init')
    .description('set up a project, overwriting nothing')
    .action(lazily(() => import('./init.ts')))

  replayer
    .command('doctor')
    .description('check the settings, cases, recordings, judge, target and token')
    .option('--base <ref>', "also look for issue IDs that clash with this branch's")
    .option(...profile)
    .action(lazily(() => import('./doctor.ts')))

  replayer
    .command('import')
    .description("turn transcripts into recordings, replacing the case's old ones")
    .argument('[path...]', 'files, or folders of them')
    .addOption(
      new Option('--last <client>', "take this project's latest session instead")
        .choices(Object.keys(SESSION_CLIENTS))
        .conflicts('format'),
    )
    .option('--case <id>', "the case, with one trial for each file (default: each file's name)")
    .addOption(new Option('--format <format>', 'skip detection').choices(FORMATS))
    .addOption(
      new Option(
        '--cases <path>',
        'make cases from skill-creator, HolmesGPT or Claude Code plugin evals instead',
      ).conflicts(['last', 'case', 'format']),
    )
    .hook('postAction', retireExample)
    .action(lazily(() => import('./import.ts')))

  replayer
    .command('postmortem')
    .description('turn a bad diagnosis into a postmortem, a draft case and issues')
    .argument('<file-or-workspace>')
    .option('--case <id>', 'the case (default: from cases.yaml, the ticket in the first message, or the name)')
    .option(...profile)
    .option('--truth <file>', "what really happened, such as the on-call's write-up")
    .option('--complaint <text>', 'what the reporter said was wrong, which becomes an issue')
    .hook('postAction', retireExample)
    .action(lazily(() => import('./postmortem.ts')))

  replayer.commandsGroup('Understand a result:')

  replayer
    .command('blame')
    .description("find the hunk of the skills' diff that made a case worse")
    .argument('<id>', 'the case')
    .requiredOption('--base <ref>', 'the branch that the change goes into')
    .option('--budget <n>', 'at most this many diagnoses', whole(0), 60)
    .option(...maxCost)
    .option('--json', 'print the result as JSON')
    .action(lazily(() => import('./blame.ts')))

  replayer
    .command('compare')
    .description('measure what a skill adds, by running cases with it and without')
    .argument('[id...]', 'the cases (default: all that track the skill)')
    .requiredOption('--without <skill>', 'its name, folder or file')
    .option('--trials <n>', 'on each side of each case', whole(1, 1000), 5)
    .option(...maxCost)
    .option('--json', 'print the result as JSON')
    .action(lazily(() => import('./compare.ts')))

  replayer
    .command('report')
    .description('write the results and transcripts as one HTML page')
    .option('--base <ref>', 'show each case before and after, against this branch')
    .option('--out <file>', 'where to write it (default: .replayer/report.html)')
    .action(lazily(() => import('./report.ts')))

  replayer
    .command('thaw')
    .description("run a command, or a shell, inside a case's snapshot")
    .argument('<id>', 'the case')
    .argument('[command...]', 'after --')
    .option('--capture', 'make the calls of `tools` for real, and add them to the snapshot')
    .action(lazily(() => import('./thaw.ts')))

  replayer.commandsGroup('Settle verdicts:')

  replayer
    .command('review')
    .description('serve the report on 127.0.0.1, to settle verdicts and add checks')
    .option('--base <ref>', 'show each case before and after, against this branch')
    .option('--port <n>', '0 picks a free one', whole(0, 65_535), 0)
    .action(lazily(() => import('./review.ts')))

  replayer
    .command('override')
    .description("settle one prose item's verdict yourself, for one transcript")
    .argument('<item>', 'the case and line, such as O11Y-123:14')
    .option('--met', 'the item is met')
    .option('--unmet', 'the item is not met')
    .requiredOption('--reason <text>', 'why, for the reviewer')
    .option('--trial <n>', 'which trial, where there are several', whole(1))
    .option('--first-round', 'settle the verdict after the first round, not the last')
    .action(lazily(() => import('./override.ts')))

  replayer
    .command('calibrate')
    .description('measure the judge against labelled answers')
    .argument('[file]', 'JSON lines of {id, text, items: [{item, met}]} (default: the shipped traps)')
    .option('--overrides', "take this project's overrides as the labels")
    .option('--json', 'print the figures as JSON')
    .action(lazily(() => import('./calibrate.ts')))

  replayer.commandsGroup('Keep issues and stored files:')

  replayer
    .command('discover')
    .description("triage users' complaints from GitHub")
    .option(...publish)
    .action(lazily(() => import('./discover.ts')))

  replayer
    .command('file')
    .description('file open issues on GitHub, each exactly once')
    .option(...publish)
    .action(lazily(() => import('./file.ts')))

  replayer
    .command('renumber')
    .description('give a new ID to an issue whose ID was taken on two branches')
    .option('--base <ref>', "also avoid the IDs of this branch's registry")
    .action(lazily(() => import('./renumber.ts')))

  replayer
    .command('redact')
    .description("apply today's redaction to stored files, and keep them as fresh as they were")
    .argument('[id...]', 'the cases (default: all)')
    .action(lazily(() => import('./redact.ts')))

  replayer.commandsGroup('Evaluate a conversation or workspace:')

  replayer
    .command('check')
    .description("print a conversation's coverage and quality as JSON")
    .argument('<file-or-workspace>')
    .option(...profile)
    .action(lazily(() => import('./check.ts')))

  replayer
    .command('replay')
    .description('run a diagnosis again and write its postmortem, or evaluate a workspace as it is')
    .argument('<workspace>')
    .addOption(
      new Option('--eval-only', 'evaluate the conversation as it is').conflicts(['check', 'followup', 'create']),
    )
    .addOption(new Option('--check', 'print the check as JSON').conflicts('create'))
    .addOption(new Option('--followup <message>', 'send a message, then print the check').conflicts('create'))
    .option('--create <ticket>', 'make a new workspace of this name for a ticket, and diagnose it')
    .option('--case <id>', "grade this case's rubric too")
    .option(...profile)
    .option(...yes)
    .action(lazily(() => import('./replay.ts')))

  replayer.commandsGroup('Run the built-in agents:')

  replayer
    .command('diagnose')
    .description('have autopilot diagnose the failed workflow run that an issue names')
    .argument('<issue>', 'its number or URL')
    .option(...publish)
    .addOption(
      new Option('--capture <case>', 'freeze the incident as a case, and diagnose nothing').conflicts('publish'),
    )
    .action(lazily(() => import('./diagnose.ts')))

  replayer
    .command('excerpt')
    .description('print the lines of a CI log that explain its failure')
    .argument('<log>', 'a file, or - for standard input')
    .option('--lines <n>', 'at most this many', whole(1, 100_000), 120)
    .action(lazily(() => import('./excerpt.ts')))

  replayer
    .command('serve')
    .description("serve autopilot's chat page and the workspace API on 127.0.0.1")
    .option('--port <n>', '0 picks a free one', whole(0, 65_535), 7932)
    .option(...publish)
    .action(lazily(() => import('./serve.ts')))

  replayer
    .command('investigate')
    .description('classify, reproduce, diagnose, verify and fix a reported bug')
    .argument('[issue]', 'its number or URL')
    .option('--issue-file <file>', 'read the issue from Markdown or JSON, with no GitHub')
    .option('--json', 'print the result as JSON')
    .option(...publish)
    .option('--unsafe-no-sandbox', "run the model's commands unconfined; only on a disposable machine")
    .action(lazily(() => import('./investigate.ts')))

  replayer.commandsGroup('Help:').helpCommand(true)

  return replayer
}
