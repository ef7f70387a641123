import path from 'node:path'
import fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { caseOf } from '../../src/config/cases.ts'
import { readSnapshotFiles } from '../../src/recording/snapshot-pin.ts'
import { openProject } from '../../src/run/open-project.ts'
import { answerKubernetes } from '../../src/snapshot/kubernetes/api.ts'
import { FrozenCluster } from '../../src/snapshot/kubernetes/frozen-cluster.ts'
import { openSnapshot } from '../../src/snapshot/store.ts'
import { Visit } from '../../src/snapshot/visit.ts'
import { REPO } from '../support/project.ts'
import { runs } from './runs.ts'

const one = (words) => fc.constantFrom(...words.split(' '))
const SHOP = '/api/v1/namespaces/shop'

test('any request to a frozen cluster gets an answer or a refusal', () => {
  const testCase = caseOf(openProject(path.join(REPO, 'tests/samples/stored/v2/project'), {}), 'FROZEN')
  const frozen = FrozenCluster.of(openSnapshot(readSnapshotFiles(testCase)))
  const visit = new Visit((text) => text)
  onTestFinished(() => visit.close())
  const odd = 'constructor __proto__ toString %00 %zz %2F 库 '
  const start = one(
    `${SHOP} ${SHOP}/pods ${SHOP}/pods/db-0 ${SHOP}/pods/db-0/log /api/v1 /api /apis /apis/apps/v1 /openapi`,
  )
  const segments = fc.array(one(`pods secrets events namespaces shop db-0 log status watch v1 ${odd}`), {
    maxLength: 3,
  })
  const key = one(
    'limit continue watch labelSelector fieldSelector container previous tailLines sinceSeconds sinceTime limitBytes timestamps includeObject resourceVersion',
  )
  const value = one(`0 1 -1 1.5 1e99 99999999999999999999 true db app=db e30 bnVsbA 2026-13-45T00:00:00Z ${odd}`)
  const accept = one('application/json application/json;as=Table;v=v1;g=meta.k8s.io application/yaml */* ;;')
  const method = fc.oneof({ weight: 9, arbitrary: fc.constant('GET') }, one('POST HEAD'))
  const query = fc.array(fc.tuple(key, value), { maxLength: 3 })
  const statuses = new Set()
  const property = fc.property(method, start, segments, query, accept, (method, first, rest, pairs, accept) => {
    const url = new URL(
      `http://127.0.0.1${[first, ...rest].join('/')}?${pairs.map((pair) => pair.join('=')).join('&')}`,
    )
    const { status } = answerKubernetes(
      frozen,
      { method, url, headers: { accept }, body: Buffer.of() },
      visit,
      testCase,
    )
    expect(status).toBeLessThan(500)
    statuses.add(status)
  })
  fc.assert(property, runs(500))
  expect([...statuses]).toEqual(expect.arrayContaining([200, 400, 403, 404]))
})
