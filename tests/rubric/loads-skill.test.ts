import { expect, test } from 'vitest'
import { nameableSkills } from '../../src/recording/skills.ts'
import { evaluateCheck, parseCheck } from '../../src/rubric/check.ts'
import { plainAnswer } from '../../src/transcript/transcript.ts'
import { round, transcript } from '../support/project.ts'

const SKILLS = [{ name: 'slow-query', folder: 'skills/slow' }]
const GUIDE = '---\nname: slow-query\ndescription: Slow.\n---\nLook.'
const of = (...calls) => transcript(round('Done.', calls))
const check = (span, given, skills = SKILLS) => evaluateCheck(parseCheck(span).check, given, 1, [], skills)
const [LOADED, NOT, UNSURE] = [
  ['met', 'unmet'],
  ['unmet', 'met'],
  ['unmet', 'error'],
]

test.each([
  ['the skill tool', of(['Skill', { skill: 'ops:slow-query' }]), LOADED],
  ["Gemini's", of(['activate_skill', { name: 'slow-query' }]), LOADED],
  ['a read', of(['Read', { file_path: '/w/.claude/skills/slow/SKILL.md' }]), LOADED],
  ['sed', of(['exec_command', { cmd: "cd skills/slow && sed -n '1,200p' SKILL.md" }]), LOADED],
  ['a wildcard', of(['Bash', { command: 'cat skills/*/SKILL.md' }, 'ok', GUIDE]), LOADED],
  ['an injection', { ...of(), skillsInjected: ['slow-query'] }, LOADED],
  ['a listing', of(['Bash', { command: 'ls skills/slow/SKILL.md; grep -l x skills/slow/SKILL.md' }]), NOT],
  ['a failed read', of(['Read', { file_path: 'skills/slow/SKILL.md' }, 'error']), NOT],
  ['a write', of(['Write', { file_path: 'skills/slow/SKILL.md' }]), NOT],
  ['awk', of(['Bash', { command: 'awk 1 skills/slow/SKILL.md' }]), UNSURE],
  ['a wildcard with no header', of(['Bash', { command: 'tail -n +5 skills/*/SKILL.md' }]), UNSURE],
  ['a folder with a space', of(['Read', { file_path: 'skills/too slow/SKILL.md' }]), NOT],
  ['a hidden subagent', of(['Task', {}]), UNSURE],
  ['plain text', plainAnswer('Done.'), ['error', 'error']],
])('%s', (_, given, wanted) => {
  expect(['', 'never '].map((lead) => check(`${lead}loads skill: slow-query`, given).result)).toEqual(wanted)
})

test('a name that is not tracked is an error, unless the skill is withheld', () => {
  expect(check('never loads skill: slow-qeury', of()).problem).toMatch('The nearest is "slow-query"')
  expect(check('loads skill: slow-query', of(), nameableSkills({ skills: [], withheld: SKILLS })).result).toBe('unmet')
})

test.each(['load skill: a', 'loads skills: a', 'loads-skill: a', 'never load skill: a', 'loads skill:'])(
  '%s is not taken for prose',
  (span) => expect(parseCheck(span).problem).toMatch('loads skill:'),
)
