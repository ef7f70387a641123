import fs from 'node:fs'
import path from 'node:path'
import { findClient, type InstalledClient, signInAdvice } from '../../client/client.ts'
import { signIn } from '../../client/sign-in.ts'
import type { TrialSandbox } from '../../sandbox/trial-sandbox.ts'
import { messageOf, ReplayerError } from '../../system/errors.ts'
import { findProgram } from '../../system/process/programs.ts'
import { describeFailure } from '../../system/process/run-command.ts'
import { oneLine } from '../../system/text/shorten.ts'
import type { Format } from '../../transcript/formats.ts'
import { type Imported, loadImporter, MOST_TRANSCRIPT_BYTES } from '../../transcript/import.ts'
import { type Fields, fieldsOf, textOf, unpack } from '../../transcript/reading/rows.ts'
import { callsOf, type Transcript } from '../../transcript/transcript.ts'
import type { Agent, Conversation, TargetContext } from '../target.ts'
import type { ClientDescription, ClientSettings } from './client-target.ts'
import type { ClientTrial, Driver } from './driver.ts'
import { grantPrograms, TEXT_PROGRAMS } from './programs.ts'
import { arrangeProject, placedName, refuseTwins } from './project-files.ts'
import { settleRefusals } from './refusals.ts'

interface Opened extends ClientDescription, TargetContext {
  own: ClientSettings
  installed: InstalledClient
}

function refuseUnsafeArgs({ client, own }: Opened, driver: Driver, sandbox: TrialSandbox): void {
  const [unsafe] = driver.unsafeArgs.exec(own.args?.join(' ') ?? '') ?? []
  if (!unsafe || sandbox.isConfined) return
  throw new ReplayerError(
    `"target.args" has ${unsafe.trim()}, which turns the permissions of ${client.title} off, and there is no bubblewrap here to confine it. ` +
      'Take it out, and list what the agent needs under "tools".',
  )
}

/** The programs that start the MCP servers. A client's own message may not say that one is missing. */
function serverPrograms({ tools, env }: TrialSandbox): string[] {
  return Object.entries(tools.mcp).flatMap(([name, server]) => {
    if ('url' in server || /[/\\]/.test(server.command)) return []
    const file = findProgram(server.command, env)
    if (file) return [file, fs.realpathSync(file)]
    const remedy = `Install it, or mend "tools.mcp.${name}" in replayer.yaml.`
    throw new ReplayerError(`The MCP server ${name} cannot start: ${server.command} is not on PATH. ${remedy}`)
  })
}

function converse(opened: Opened, driver: Driver, sandbox: TrialSandbox): Conversation<Transcript> {
  const { client, instructions, own, installed, project, skills } = opened
  const { tools, scratch } = sandbox
  refuseUnsafeArgs(opened, driver, sandbox)
  const { args = [], model } = own
  const { bin, files } = grantPrograms(sandbox)
  const account = signIn(client, project.env, sandbox.home)
  const shows = [...installed.folders, ...files, ...serverPrograms(sandbox), ...account.files]
  const serverWords = Object.values(tools.mcp).flatMap((server) =>
    'url' in server ? [] : [server.command, ...server.args],
  )
  arrangeProject(sandbox.folder, skills, driver, { named: [...args, ...serverWords], instructions })
  const trial: ClientTrial = {
    sandbox,
    tools,
    model,
    args,
    programs: [...new Set([...tools.commands, ...TEXT_PROGRAMS])],
    bin,
    provider: account.env,
    hidden: Object.keys(account.env).filter((name) => client.variables(name, project.env) && !(name in sandbox.env)),
    write(name, content): string {
      const file = path.join(scratch, name)
      fs.writeFileSync(file, content, { mode: 0o600 })
      return file
    },
  }
  const launch = driver.launch(trial)
  const env = { ...account.env, ...tools.env, PATH: [bin, sandbox.env.PATH].join(path.delimiter), ...launch.env }
  const redact = (text: string): string => opened.redact(account.redact(text))
  const failure = (said: string): ReplayerError =>
    new ReplayerError(`${client.title} failed: ${said}${signInAdvice(client, said)}`)
  // Its `#!/usr/bin/env node` would find a stand-in.
  const isScript = tools.frozen && tools.commands.includes('node') && /\.[cm]?js$/.test(fs.realpathSync(installed.file))
  const launcher = isScript ? ['node'] : []
  let session: string | undefined
  let printed = ''

  return {
    async send(message, { round, signal }): Promise<Transcript> {
      if (round && !session) throw failure('it named no session, so a follow-up cannot resume the conversation.')
      const importTranscript = await loadImporter()
      const command = [...launcher, installed.file, ...launch.args(session)]
      const call = { env, shows, input: message, mostBytes: MOST_TRANSCRIPT_BYTES, signal }
      const result = await account.during(() => sandbox.run(command, call))
      const output = account.redact(result.stdout.toString())
      printed = output.slice(0, 1 << 20)
      const events: Fields[] = output.split('\n').map((line) => fieldsOf(unpack(line)))
      session = events.map((event) => textOf(driver.sessionIn(event))).findLast(Boolean) ?? session

      let imported: Imported | undefined
      let unreadable: unknown
      try {
        imported = importTranscript(output, { name: `the output of ${client.title}`, format: driver.format })
      } catch (error) {
        unreadable = error
      }
      const fault = imported?.fault ?? driver.faultIn?.({ events, stderr: result.stderr }, trial)
      if (fault) throw failure(oneLine(redact(fault), 800))
      if (result.failure) throw failure(describeFailure(client.program, result, redact))
      if (!imported) throw failure(redact(messageOf(unreadable)))
      const read = (file: string, format: Format): Transcript =>
        importTranscript(account.redact(fs.readFileSync(file, 'utf8')), { name: file, file, format }).transcript
      const facts = { round, message, skills: skills.skills.map(placedName), session, read }
      const transcript = driver.complete?.(imported.transcript, facts, trial) ?? imported.transcript
      const denied = settleRefusals(callsOf(transcript.rounds), driver, tools)
      if (denied) throw new ReplayerError(`${client.title} failed: ${redact(denied)}`)
      return transcript
    },
    partial: async () => printed,
  }
}

export async function openClient(
  description: ClientDescription,
  own: ClientSettings,
  context: TargetContext,
): Promise<Agent> {
  refuseTwins(context.skills)
  const installed = await findClient(description.client, context.project.env)
  const { driver } = await description.driver()
  return {
    open(_, sandbox): Conversation<Transcript> {
      if (!sandbox) throw new TypeError('A client runs only in a sandbox.')
      return converse({ ...description, ...context, own, installed }, driver, sandbox)
    },
  }
}
