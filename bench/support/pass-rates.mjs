// How many of 94 incidents each model passed so many times out of so many runs, in HolmesGPT's benchmark of
// 2025-09-30 (HolmesGPT/holmesgpt, Apache-2.0), where GPT-4o was the judge.
const COUNTS = {
  'gpt-4o': { '5/5': 48, '4/5': 7, '4/4': 1, '3/5': 5, '2/5': 3, '1/5': 2, '0/5': 28 },
  'gpt-4.1': { '5/5': 57, '4/5': 8, '4/4': 2, '3/5': 3, '2/5': 3, '1/5': 6, '0/5': 15 },
  'gpt-5': { '5/5': 49, '4/5': 18, '4/4': 1, '3/5': 6, '2/5': 8, '1/5': 5, '0/5': 6 },
  'sonnet-4-20250514': { '5/5': 80, '4/5': 2, '3/5': 2, '2/5': 1, '1/5': 3, '0/5': 6 },
  'sonnet-4-5-20250929': { '5/5': 79, '4/5': 4, '3/5': 1, '2/5': 2, '1/5': 2, '0/5': 6 },
}

/** Each model's pass rate on each incident. Five runs cannot show that a case always passes, so none is quite 0 or 1. */
export const PASS_RATES = Object.entries(COUNTS).map(([model, counts]) => ({
  model,
  rates: Object.entries(counts).flatMap(([tally, cases]) => {
    const [met, of] = tally.split('/').map(Number)
    return Array(cases).fill((met + 0.1) / (of + 0.2))
  }),
}))
