import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { z } from 'zod'
import { messageOf, ReplayerError } from '../../system/errors.ts'
import type { JudgeUsage } from '../judge.ts'

/** How likely it is that a premise entails a hypothesis, and that it contradicts it. */
export interface Score {
  entailment: number
  contradiction: number
}

/** Gives no score for a pair that is too long for the model to read whole. */
export type Scorer = (premise: string, hypothesis: string) => Promise<Score | undefined>

const LIBRARY = '@huggingface/transformers'
const MOST_TOKENS = 512

const callable = z.custom<(...values: unknown[]) => unknown>((value) => typeof value === 'function')
const loader = z.custom<{ from_pretrained(name: string, options?: object): Promise<unknown> }>(
  (value) => typeof value === 'function' && 'from_pretrained' in value,
)
const Library = z.object({ AutoConfig: loader, AutoTokenizer: loader, AutoModelForSequenceClassification: loader })
const Config = z.object({ id2label: z.record(z.string(), z.string()).default({}) })
const Encoding = z.object({ input_ids: z.object({ size: z.number() }) })
const Output = z.object({ logits: z.object({ data: z.instanceof(Float32Array) }) })

/** The user's project comes first, as this package may be linked or installed elsewhere. */
function libraryPath(root: string): string {
  for (const from of [resolve(root, 'package.json'), import.meta.url]) {
    try {
      return createRequire(from).resolve(LIBRARY)
    } catch {}
  }
  throw new ReplayerError(`The local judge needs ${LIBRARY}. Install it: npm install --save-dev ${LIBRARY}`)
}

/** Loads an entailment model in ONNX form, from a folder or else from the Hugging Face hub. */
export async function loadScorer(model: string, root: string, usage: JudgeUsage): Promise<Scorer> {
  const path = libraryPath(root)
  const folder = resolve(root, model)
  const name = existsSync(join(folder, 'config.json')) ? folder : model
  try {
    if (name !== folder && !/^\w[\w.-]*(?:\/[\w.-]+)?$/.test(name)) throw new Error(`${folder} has no config.json`)
    const loaded = z.looseObject({ default: z.unknown().optional() }).parse(await import(pathToFileURL(path).href))
    const library = Library.parse(loaded.default ?? loaded)
    const { id2label } = Config.parse(await library.AutoConfig.from_pretrained(name))
    const [entails, contradicts] = ['entailment', 'contradiction'].map((label) =>
      Number(Object.keys(id2label).find((id) => id2label[id]?.toLowerCase() === label)),
    )
    if (Number.isNaN(entails) || Number.isNaN(contradicts)) {
      throw new Error('its labels do not include entailment and contradiction')
    }
    const tokenize = callable.parse(await library.AutoTokenizer.from_pretrained(name))
    // Test workers already run side by side, so each takes one thread.
    const options = { dtype: 'fp32', session_options: { intraOpNumThreads: 1, interOpNumThreads: 1 } }
    const classify = callable.parse(await library.AutoModelForSequenceClassification.from_pretrained(name, options))

    return async (premise, hypothesis) => {
      const encoding = tokenize(premise, { text_pair: hypothesis, truncation: false })
      const tokens = Encoding.parse(encoding).input_ids.size
      if (tokens > MOST_TOKENS) return undefined
      usage.calls += 1
      usage.inputTokens += tokens
      const logits = [...Output.parse(await classify(encoding)).logits.data]
      const share = (label = -1): number =>
        1 / logits.reduce((sum, logit) => sum + Math.exp(logit - (logits[label] ?? Number.NaN)), 0)
      const score = { entailment: share(entails), contradiction: share(contradicts) }
      if (Number.isNaN(score.entailment + score.contradiction)) throw new Error('the model gave no usable score')
      return score
    }
  } catch (cause) {
    throw new ReplayerError(
      `The local judge cannot load ${model}: ${messageOf(cause)}. Set judge.model to the hub name or the folder of an entailment model that has onnx/model.onnx.`,
      { cause },
    )
  }
}
