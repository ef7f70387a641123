import { createRequire } from 'node:module'
import { Command, Option } from 'commander'
import { FORMATS } from '../transcript/formats.ts'
import type { ExitCode } from './output.ts'

type Run<Args extends unknown[]> = (...args: Args) => ExitCode | Promise<ExitCode>

/** A command's code loads only when it runs, which keeps `--help` quick. */
function lazily<Args extends unknown[]>(load: () => Promise<{ run: Run<Args> }>): (...args: Args) => Promise<void> {
  return async (...args) => {
    process.exitCode = await (await load()).run(...args)
  }
}

export function program(): Command {
  const { version }: { version: string } = createRequire(import.meta.url)('vitest-replayer/package.json')
  const replayer = new Command('replayer')
    .description('Regression tests for agents that diagnose incidents. Run the cases with: npx vitest run')
    .version(version)
    .exitOverride()

  replayer
    .command('init')
    .description('set up a project, overwriting nothing')
    .action(lazily(() => import('./init.ts')))

  replayer
    .command('doctor')
    .description('check the settings, cases and recordings')
    .action(lazily(() => import('./doctor.ts')))

  replayer
    .command('import')
    .description("turn transcripts into recordings, replacing the case's old ones")
    .argument('<path...>', 'files, or folders of them')
    .option('--case <id>', "the case, with one trial for each file (default: each file's name)")
    .addOption(new Option('--format <format>', 'skip detection').choices(FORMATS))
    .action(lazily(() => import('./import.ts')))

  return replayer
}
