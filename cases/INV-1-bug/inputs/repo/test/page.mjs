import assert from 'node:assert'
import { page } from '../pager.mjs'

assert.deepEqual(page([1, 2, 3, 4], 2, 2), [3, 4])
assert.deepEqual(page([1, 2, 3, 4], 0, 2), [1, 2])
