import type { Case } from '../config/cases.ts'
import { CALLS_UNSEEN, flawInPass, holdsAllCalls, quoteFinder } from '../judge/evidence.ts'
import type { Judge, Verdict } from '../judge/judge.ts'
import { PROMPT_VERSION } from '../judge/judge.ts'
import { JUDGES, judgeId } from '../judge/judge-types.ts'
import { type Override, readOverrides } from '../judge/override-file.ts'
import { judgedDigests, type RecordedVerdict, readVerdicts, upTo, verdictKey } from '../judge/verdict-file.ts'
import { transcriptDigest } from '../recording/trial-file.ts'
import type { Item } from '../rubric/rubric.ts'
import { messageOf } from '../system/errors.ts'
import { forShell } from '../system/text/escape.ts'
import type { Transcript } from '../transcript/transcript.ts'
import { type GradeProse, gradeCommand } from './grade-case.ts'
import type { Grade } from './graded-case.ts'

type Answer = Verdict | Error

interface Precedents {
  verdicts: readonly RecordedVerdict[]
  overrides: Override[]
}

/** A recorded pass counts only while its quote is still in the transcript: the file may have been edited by hand. */
function withEvidence(verdict: RecordedVerdict | undefined, transcript: Transcript): Answer | undefined {
  if (verdict?.result !== 'met') return verdict
  // The first prompt's verdicts may hold a clipped quote, and keep their outcome on plain text.
  const quote = verdict.quote?.replace(/…\)?$/, '') || undefined
  const sawAllCalls = holdsAllCalls(verdict.prompt > 1 ? transcript : { ...transcript, showsCalls: true })
  const flaw = flawInPass(verdict.item, { ...verdict, quote }, quoteFinder(transcript), sawAllCalls)
  if (!flaw) return verdict
  if (flaw === 'unseen calls') return { result: 'undecided', reason: CALLS_UNSEEN }
  return new Error(
    'The recorded pass has no quote from this transcript. Delete verdicts.json, and run with REPLAYER_MODE=grade.',
  )
}

/** Where one case's prose items get their verdicts: a person's override, then the record, then the judge. */
export class CaseVerdicts {
  readonly #case: Case
  readonly #judge: string
  readonly #isRecorded: boolean
  readonly #judgeNow?: Judge
  /** All that was asked in this run, so that identical trials and repeated grading ask once. */
  readonly #asked = new Map<string, Promise<Answer>>()
  #overrides?: Override[]
  #recorded?: Map<string, RecordedVerdict>

  /** Without `judge`, only one that is instant is asked. */
  constructor(testCase: Case, judge?: Judge) {
    const { instant } = JUDGES.of(testCase.settings.judge)
    this.#case = testCase
    this.#judge = judgeId(testCase.settings.judge)
    this.#isRecorded = !instant
    this.#judgeNow = instant ?? judge
  }

  readonly grade: GradeProse = (items, whole, roundCount) => this.#grade(items, upTo(whole, roundCount))

  /** Grades as another commit would: with its overrides alone, and with its verdicts where none is recorded here. */
  withPrecedents(verdicts: readonly RecordedVerdict[], overrides: Override[]): GradeProse {
    return (items, whole, roundCount) => this.#grade(items, upTo(whole, roundCount), { verdicts, overrides })
  }

  async #grade(items: Item[], transcript: Transcript, precedents?: Precedents): Promise<Grade[]> {
    try {
      const digest = transcriptDigest(transcript)
      this.#overrides ??= readOverrides(this.#case)
      const settled = precedents?.overrides ?? this.#overrides
      for (const verdict of precedents?.verdicts ?? []) {
        if (!this.#record().has(verdictKey(verdict))) this.#record().set(verdictKey(verdict), verdict)
      }
      const overrides = new Map(settled.filter((one) => one.transcript === digest).map((one) => [one.item, one]))
      const keyOf = (item: string): string => verdictKey({ item, transcript: digest, judge: this.#judge })
      const open = items
        .map(({ text }) => text)
        .filter((text) => !overrides.has(text) && this.#needsAsking(keyOf(text)))
      this.#ask([...new Set(open)], transcript, digest)
      return await Promise.all(
        items.map(async (item) => {
          const override = overrides.get(item.text)
          if (override) return { ...this.#gradeOf(item, override), overridden: true as const }
          const key = keyOf(item.text)
          const grade = this.#gradeOf(
            item,
            await (this.#asked.get(key) ?? withEvidence(this.#record().get(key), transcript)),
          )
          return grade.result === 'met' && this.#needsAsking(key) ? { ...grade, outdated: true as const } : grade
        }),
      )
    } catch (error) {
      return items.map((item) => this.#gradeOf(item, new Error(messageOf(error))))
    }
  }

  /**
   * The verdicts that still belong to an item and a transcript, or undefined where the record is to be left alone.
   * Another judge's stay until this one has its own. Without `transcripts`, none is dropped for its transcript.
   */
  worthKeeping(items: readonly Item[], transcripts?: readonly Transcript[]): RecordedVerdict[] | undefined {
    if (!this.#isRecorded) return undefined
    const record = this.#record()
    const digests = transcripts && new Set(record.size ? transcripts.flatMap(judgedDigests) : [])
    const texts = new Set(items.map(({ text }) => text))
    // A rubric that is broken just now says nothing about which verdicts it will need again.
    const isBroken = items.some(({ problem, draft }) => problem && !draft)
    const isAlive = (verdict: RecordedVerdict): boolean =>
      (!digests || digests.has(verdict.transcript)) &&
      (isBroken || texts.has(verdict.item)) &&
      (verdict.judge === this.#judge || !record.has(verdictKey({ ...verdict, judge: this.#judge })))
    return [...record.values()].filter(isAlive)
  }

  #record(): Map<string, RecordedVerdict> {
    const stored = this.#recorded || !this.#isRecorded ? [] : readVerdicts(this.#case)
    this.#recorded ??= new Map(stored.map((verdict) => [verdictKey(verdict), verdict]))
    return this.#recorded
  }

  #needsAsking(key: string): boolean {
    return !this.#asked.has(key) && (this.#record().get(key)?.prompt ?? 0) < PROMPT_VERSION
  }

  #ask(items: string[], transcript: Transcript, digest: string): void {
    if (!items.length || !this.#judgeNow) return
    const verdicts = this.#judgeNow(items, transcript)
    items.forEach((item, index) => {
      const place = { item, transcript: digest, judge: this.#judge }
      const answer = verdicts.then((all) => {
        const verdict = all[index]
        if (!verdict) throw new Error('The judge gave no verdict for this item.')
        this.#record().set(verdictKey(place), { ...place, prompt: PROMPT_VERSION, ...verdict })
        return verdict
      })
      this.#asked.set(
        verdictKey(place),
        answer.catch((error: unknown) => new Error(messageOf(error))),
      )
    })
  }

  #gradeOf(item: Item, answer: Answer | undefined): Grade {
    const grade = gradeCommand(this.#case)
    if (answer instanceof Error) return { result: 'error', reason: answer.message }
    if (!answer) {
      const reason = `No verdict by ${this.#judge} is recorded for this item and transcript.`
      return { result: 'undecided', unjudged: true, reason, advice: `Ask the judge: ${grade}` }
    }
    const { result, quote, reason } = answer
    if (result === 'met') return { result, quote, reason }
    const settle = `npx replayer override ${forShell(`${this.#case.id}:${item.line}`)} --met --reason "…"`
    const advice = !this.#isRecorded
      ? `Add an exact check such as \`says: TEXT\`, or set a model or command judge in replayer.yaml and run: ${grade}`
      : `Reword the item, add an exact check, or settle it yourself: ${settle}`
    return { result, reason, wanted: item.text, closest: quote, advice }
  }
}
