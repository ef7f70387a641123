/** Fixed and short by default. `npm run fuzz` sets the seed and multiplies the runs. */
export function runs(count: number) {
  return { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: count * Number(process.env.FUZZ_SCALE ?? 1) }
}
