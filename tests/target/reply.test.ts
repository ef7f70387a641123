import { expect, test } from 'vitest'
import { latestRound } from '../../src/target/reply.ts'
import { callsOf } from '../../src/transcript/transcript.ts'
import { round, transcript } from '../support/project.ts'

const history = [round('DNS.', [['logs'], ['dig']], 'Why?')]
const added = (...rounds) =>
  callsOf(latestRound(transcript(...rounds), 'Sure?', history).rounds).map(({ name }) => name)

test('a repeated round is left out, even where the harness split it in two', () => {
  const split = [{ ...round('', [['logs']], 'Why?'), answer: undefined }, round('DNS.', [['dig']], 'Go on.')]
  expect(added(...split, round('Yes.', [['ping']], 'Sure?'))).toEqual(['ping'])
})

test('new calls are kept, even where they lead to the same answer again', () => {
  expect(added(round('DNS.', [['logs'], ['dig'], ['rm']], ''), round('Done.', [], ''))).toContain('rm')
})
