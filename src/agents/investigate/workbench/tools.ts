import { z } from 'zod'
import { relativeTo } from '../../../system/files/walk.ts'
import type { Redact } from '../../../system/text/redact.ts'
import { defineTool, type Tool } from '../../loop/tool.ts'
import { FileAccess } from '../../tools/file-access.ts'
import { readTools } from '../../tools/read-tools.ts'
import { writeTools } from '../../tools/write-tools.ts'
import { isProtected } from '../proof.ts'
import type { Workbench } from './workbench.ts'

/** Reading the copy, running commands in it and, where `mayWrite`, editing it. */
export function benchTools(bench: Workbench, redact: Redact, mayWrite: boolean): Tool[] {
  const access = new FileAccess([bench.folder])
  const writable = (given: string): string => {
    const location = access.locate(given)
    if (isProtected(relativeTo(access.roots[0] ?? '', location)))
      throw new Error('Changes to .git/ and .github/workflows/ are refused.')
    return location
  }
  const runCommand = defineTool(
    'run_command',
    'Runs a shell command in the repository. There is no network beyond localhost, and no process outlives the command.',
    z.object({ command: z.string().min(1) }),
    async ({ command }, signal) => {
      const { exitCode, output } = await bench.run(command, signal)
      if (exitCode === null) throw new Error(output)
      // A failing command is often the very thing that was wanted, so it is a result and not an error.
      return `Exit code ${exitCode}\n${output}`
    },
  )
  return [...readTools(access, redact), runCommand, ...(mayWrite ? writeTools(writable, 'in the repository') : [])]
}
