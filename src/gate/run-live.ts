import { CaseVerdicts } from '../grade/case-verdicts.ts'
import { gradeCase } from '../grade/grade-case.ts'
import { writeAside } from '../recording/aside.ts'
import { readRecording, writeRecording } from '../recording/recording.ts'
import type { Trial } from '../recording/trial-file.ts'
import { gradeIncident, saveVerdicts } from '../run/replay.ts'
import { sampleEach } from '../run/sample.ts'
import { freshTrials, storeTrials, withTrialsLocked } from '../run/store-trials.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import type { OpenTarget } from '../target/target-types.ts'
import { blocks } from './compare-case.ts'
import type { Control } from './control.ts'
import { type CountedTrials, sampleKey } from './counted-trials.ts'
import type { GatedCase } from './gated-case.ts'
import { nextBatch, type Side } from './stopping-rule.ts'

/** The diagnoses that a run may still start. */
export class Budget {
  #left: number

  constructor(diagnoses = Number.POSITIVE_INFINITY) {
    this.#left = diagnoses
  }

  /** As much of a batch as is left. With `whole`, all of it or none. */
  take(batch: readonly Side[], whole: boolean): Side[] {
    const taken = whole && batch.length > this.#left ? [] : batch.slice(0, this.#left)
    this.#left -= taken.length
    return taken
  }
}

/** Any other trial may have run another agent, for all that its pins show. */
const isReusable = ({ source, stored, pins }: Trial): boolean =>
  source.kind === 'live' && stored?.seal !== undefined && pins.targetFiles !== undefined

function marked(trials: readonly Trial[], unsettled: boolean): Trial[] {
  return trials.map((trial, index) => ({
    ...trial,
    source: { ...trial.source, unsettled: (unsettled && index === trials.length - 1) || undefined },
  }))
}

/** Runs one case until the rule has settled it. Each batch is stored as it ends, so that a rerun goes on from there. */
export class LiveCase {
  readonly #gated: GatedCase
  readonly #verdicts: CaseVerdicts
  readonly #targets: Partial<Record<Side, OpenTarget>> = {}
  #recording: Trial[] = []
  #counted?: CountedTrials
  #control?: Control
  /** Whether what is stored says nothing about the change, and is to be dropped. */
  #startsAfresh = false
  /** The trials that come next. */
  batch: Side[] = []

  constructor(gated: GatedCase) {
    this.#gated = gated
    this.#verdicts = new CaseVerdicts(gated.testCase, gated.comparison.session.judge)
  }

  /** Takes up the trials that have today's pins. */
  async resume(): Promise<void> {
    const gated = this.#gated
    const fresh = freshTrials(gated.comparison.session.checkout, gated.testCase)
    this.batch = nextBatch([], 0, gated.rule)
    if (!fresh.length || !fresh.every(isReusable)) return
    this.#recording = fresh
    await this.#weigh()
    const statuses = gated.pairs.map(({ status }) => status)
    if (statuses.includes('untested') && !this.batch.length && !statuses.some((status) => blocks(status, false))) {
      this.#startsAfresh = true
      this.#recording = []
      this.#counted = undefined
      this.batch = nextBatch([], 0, gated.rule)
    } else if (gated.weighed.isHopeless && this.#counted?.controls.length) {
      // A control that could not be graded is no evidence, and would block for ever.
      const faulty = gated.pairs.flatMap(({ control }) => control?.trials.map(({ outcome }) => outcome) ?? [undefined])
      if (faulty.includes('undecided') || faulty.includes('error')) {
        writeAside(gated.testCase, 'control', [])
        await this.#weigh()
      }
    }
  }

  /** The first batch is taken from the budget before any await, so that every case gets one before any gets a second. */
  async settle(budget: Budget): Promise<void> {
    const gated = this.#gated
    let fault: string | undefined
    try {
      for (let taken = this.#take(budget); taken.length; taken = this.#take(budget)) {
        const before = gated.diagnoses
        fault = await this.#sample(taken)
        if (gated.diagnoses > before) await this.#weigh()
        if (fault || gated.diagnoses === before) break
      }
      gated.isUnsettled = !fault && this.batch.length > 0
      if (gated.isUnsettled)
        gated.notes.push('The budget ran out before this case was settled. A rerun goes on from here.')
      if (this.#recording.length) await this.#finish(Boolean(fault) || gated.isUnsettled)
    } catch (error) {
      fault = messageOf(error)
    }
    if (fault) gated.fail(fault)
  }

  #take(budget: Budget): Side[] {
    return budget.take(this.batch, !this.#recording.length)
  }

  /** Weighs what is stored, and plans the next batch. The base is copied only once a trial has failed. */
  async #weigh(): Promise<void> {
    const gated = this.#gated
    this.#counted = gated.counted(this.#recording)
    await gated.weigh(this.#recording, this.#counted, this.#verdicts, { mayControl: this.#control !== undefined })
    if (!this.#control && gated.weighed.watched.some(({ change, recorded }) => recorded && change.includes(false))) {
      const control = gated.control()
      if (typeof control !== 'string') {
        this.#control = control
        return this.#weigh()
      }
    }
    const { watched, isHopeless } = gated.weighed
    const { length } = this.#recording
    // Replaced trials count as evidence, but the recording itself must be as long as `trials` asks.
    const run = length < gated.rule.trials ? length : gated.counts.change
    this.batch = isHopeless ? [] : nextBatch(watched, run, gated.rule)
    if (this.#control || !this.batch.includes('control')) return
    // Stored controls leave it open, and no more can be run.
    writeAside(gated.testCase, 'control', [])
    return this.#weigh()
  }

  /** Runs a batch, and stores all of it that finished. Returns why the rest did not. */
  async #sample(batch: readonly Side[]): Promise<string | undefined> {
    const gated = this.#gated
    const { testCase, rubric, comparison } = gated
    const { session } = comparison
    const { change = [], controls = [] } = this.#counted ?? {}
    const run = async (side: Side, done: number, place?: Control): ReturnType<typeof sampleEach> => {
      const count = batch.filter((one) => one === side).length
      if (!count || !place) return { trials: [] }
      try {
        this.#targets[side] ??= await place.session.openTarget(place.testCase)
      } catch (error) {
        return { trials: [], fault: messageOf(error) }
      }
      const { followUps } = testCase.settings
      const sampling = {
        testCase: place.testCase,
        rubric,
        target: this.#targets[side],
        verdicts: this.#verdicts,
        followUps,
      }
      return sampleEach(place.session, { ...sampling, label: side === 'control' ? side : undefined }, done + 1, count)
    }
    const store = async (): Promise<string | undefined> => {
      const [own, other] = await Promise.all([
        run('change', change.length, { session, testCase }),
        run('control', controls.length, this.#control),
      ])
      gated.diagnoses += own.trials.length + other.trials.length
      if (own.trials.length) {
        const forgets = this.#startsAfresh ? 'unsaid' : undefined
        storeTrials(session.checkout, testCase, marked(own.trials, true), {
          keeps: (trial) => !forgets && isReusable(trial),
          forgets,
        })
        this.#startsAfresh = false
        this.#recording = readRecording(testCase)
      }
      if (other.trials.length) this.#storeControls(other.trials)
      return (
        own.fault ?? (other.fault && `A control, which runs the base, failed. ${comparison.base.relative(other.fault)}`)
      )
    }
    return session.seeThrough(store())
  }

  #storeControls(added: readonly Trial[]): void {
    const { testCase } = this.#gated
    withTrialsLocked(testCase, () => {
      const recording = readRecording(testCase)
      const { change, controls } = this.#gated.counted(recording)
      if (!change[0]) throw new ReplayerError(`Another run removed the recording of ${testCase.id}. Run again.`)
      const controlFor = sampleKey(change[0])
      writeRecording(testCase, marked(recording, true))
      writeAside(testCase, 'control', [
        ...controls,
        ...added.map((one) => ({ ...one, source: { ...one.source, controlFor } })),
      ])
    })
  }

  /** A recording that the rule did not settle stays marked, so that a replay of it is not green either. */
  async #finish(isOpen: boolean): Promise<void> {
    const { testCase, rubric, base, comparison } = this.#gated
    const trials = withTrialsLocked(testCase, () => {
      const now = readRecording(testCase)
      const isAsWeighed = now.map(sampleKey).join() === this.#recording.map(sampleKey).join()
      if (isAsWeighed && now.some(({ source }) => source.unsettled) !== isOpen)
        writeRecording(testCase, marked(now, isOpen))
      return now
    })
    const skills = comparison.session.checkout.skillsOf(testCase)
    const graded = await gradeCase({ testCase, rubric, trials, skills }, this.#verdicts.grade)
    // The base's items keep their verdicts too, so that the offline gate agrees with this one.
    await saveVerdicts(await gradeIncident(graded, this.#verdicts), this.#verdicts, base?.rubric.items)
  }
}
