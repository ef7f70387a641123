// An illustrative judge, which finds no item met.
import fs from 'node:fs'

const items = fs.readFileSync(0, 'utf8').split('\nItems:\n').at(-1).match(/^\d+\. /gm)
const verdicts = items.map((_, at) => ({ item: at + 1, reason: 'The answer lacks it.', quote: '', verdict: 'unmet' }))
console.log(JSON.stringify({ verdicts }))
