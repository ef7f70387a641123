import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { Dialog } from '../shared/dialog.tsx'
import { ask } from '../shared/server.ts'
import type { Chat, Chats } from './chats.ts'

export type Asked = { kind: 'rename' | 'clear' | 'delete' } | { kind: 'postmortem'; round: number }

interface Props {
  chats: Chats
  chat: Chat
  name: string
  asked: Asked
  onClose(): void
}

function Postmortem({ chat, round, onClose }: { chat: Chat; round: number; onClose(): void }): VNode {
  const [written, setWritten] = useState<{ files: string[]; notes: string[] }>()
  const [answer] = useState(chat.rounds[round]?.answer)
  const id =
    /\b[A-Z][A-Z\d]+-\d+\b/.exec(chat.rounds[0]?.message ?? '')?.[0] ?? `chat-${chat.id.slice(-6)}-${round + 1}`
  async function write(fields: FormData): Promise<void> {
    setWritten(
      await ask('POST', chat.route('/postmortem'), { ...Object.fromEntries(fields), rounds: round + 1, answer }),
    )
  }
  return (
    <Dialog
      title={written ? 'The case is drafted' : 'Make this answer a case'}
      action={written ? undefined : 'Write the postmortem'}
      command="serve"
      onSubmit={write}
      onClose={onClose}
    >
      {written ? (
        <>
          <pre>{written.files.join('\n')}</pre>
          {written.notes.map((note) => (
            <p key={note}>{note}</p>
          ))}
        </>
      ) : (
        <>
          <label>
            What was wrong? <small class="muted">Optional. It becomes an issue.</small>
            <textarea name="complaint" rows={3} />
          </label>
          <label>
            The new case's name
            <input name="case" defaultValue={id} required />
          </label>
        </>
      )}
    </Dialog>
  )
}

export function ChatDialog({ chats, chat, name, asked, onClose }: Props): VNode {
  if (asked.kind === 'postmortem') return <Postmortem chat={chat} round={asked.round} onClose={onClose} />
  const { action, body, run } = {
    rename: {
      action: 'Rename',
      body: <input name="name" aria-label="Name" defaultValue={name} required />,
      run: (fields: FormData) => chats.rename(chat, String(fields.get('name'))),
    },
    clear: {
      action: 'Clear',
      body: <p>All messages of “{name}” are removed for good.</p>,
      run: () => chats.clear(chat),
    },
    delete: { action: 'Delete', body: <p>“{name}” is removed for good.</p>, run: () => chats.remove(chat) },
  }[asked.kind]
  return (
    <Dialog
      title={`${action} this chat`}
      action={action}
      command="serve"
      onSubmit={(fields) => run(fields).then(onClose)}
      onClose={onClose}
    >
      {body}
    </Dialog>
  )
}
