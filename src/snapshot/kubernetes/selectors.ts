import { fieldsOf } from '../../transcript/reading/rows.ts'
import type { Json } from '../../transcript/transcript.ts'
import type { KubeObject } from './cluster.ts'
import { badRequest } from './status.ts'

type Test = (object: KubeObject) => boolean

const KEY = String.raw`[A-Za-z\d][\w./-]*`
const LABEL = new RegExp(
  String.raw`^\s*(?:(?<absent>!)\s*(?<lacked>${KEY})|(?<key>${KEY})(?:\s*(?<sign>==|=|!=|>|<)\s*(?<value>[\w.-]*)|\s+(?<word>in|notin)\s*\((?<set>[\w.,\s-]*)\))?)\s*$`,
)

function labelTest(requirement: string): Test {
  const parts = LABEL.exec(requirement)?.groups
  if (!parts) throw badRequest(`unable to parse requirement: ${JSON.stringify(requirement)}`)
  const { absent, lacked = '', key = lacked, sign, value = '', word, set } = parts
  const values = set?.split(',').map((one) => one.trim()) ?? [value]
  return ({ metadata: { labels } }) => {
    const own = labels && Object.hasOwn(labels, key) ? labels[key] : undefined
    if (!sign && !word) return (own === undefined) === Boolean(absent)
    if (sign === '>' || sign === '<')
      return /^\d+$/.test(own ?? '') && Math.sign(Number(own) - Number(value)) === (sign === '>' ? 1 : -1)
    return (own !== undefined && values.includes(own)) === (sign !== '!=' && word !== 'notin')
  }
}

const REFERENCE = 'kind namespace name uid apiVersion resourceVersion fieldPath'.split(' ')

/** The fields that the API server can select on, beside the name and namespace. */
const FIELDS: Record<string, string[]> = {
  pods: [
    ...'nodeName host restartPolicy schedulerName serviceAccountName hostNetwork'
      .split(' ')
      .map((name) => `spec.${name}`),
    ...'phase podIP podIPs nominatedNodeName'.split(' ').map((name) => `status.${name}`),
  ],
  events: [...REFERENCE.map((name) => `involvedObject.${name}`), 'reason', 'reportingComponent', 'source', 'type'],
  'events.events.k8s.io': [...REFERENCE.map((name) => `regarding.${name}`), 'reason', 'reportingController', 'type'],
  nodes: ['spec.unschedulable'],
  namespaces: ['status.phase'],
  secrets: ['type'],
  services: ['spec.clusterIP', 'spec.type'],
  replicationcontrollers: ['status.replicas'],
  'replicasets.apps': ['status.replicas'],
  'statefulsets.apps': ['status.successful'],
  'jobs.batch': ['status.successful'],
  'certificatesigningrequests.certificates.k8s.io': ['spec.signerName'],
  'resourceslices.resource.k8s.io': ['spec.nodeName', 'spec.driver'],
}

/** Where a field's value really is, in order, and what it is where the object leaves it out. */
const SOURCES: Record<string, [paths: string[], unset: string]> = {
  source: [['source.component', 'reportingComponent'], ''],
  'spec.host': [['spec.nodeName'], ''],
  'spec.hostNetwork': [['spec.hostNetwork'], 'false'],
  'spec.unschedulable': [['spec.unschedulable'], 'false'],
  'status.replicas': [['status.replicas'], '0'],
  'status.successful': [['status.succeeded'], '0'],
}

function valueAt(object: KubeObject, field: string): string {
  const [paths, unset] = SOURCES[field] ?? [[field], '']
  const values = paths.map((one) =>
    one.split('.').reduce<Json | undefined>((above, key) => fieldsOf(above)[key], object as Json),
  )
  return String(values.find((value) => (value ?? '') !== '' && typeof value !== 'object') ?? unset)
}

export interface FieldTerm {
  field: string
  isEqual: boolean
  value: string
}

export function fieldTerms(selector: string | null): FieldTerm[] {
  return (selector?.match(/(?:\\.|[^,\\])+/g) ?? []).map((term) => {
    const [, field, sign, value = ''] = /^(.*?)(!=|==|=)(.*)$/.exec(term) ?? []
    if (!field) throw badRequest(`invalid selector: '${selector}'; can't understand '${term}'`)
    return { field, isEqual: sign !== '!=', value: value.replace(/\\(.)/g, '$1') }
  })
}

/** `custom` are the fields that a custom resource declares as selectable. */
export function selecting(query: URLSearchParams, key: string, custom: () => string[]): Test {
  const labels = query.get('labelSelector')?.trim()
  const tests = labels ? labels.split(/,(?![^(]*\))/).map(labelTest) : []
  for (const { field, isEqual, value } of fieldTerms(query.get('fieldSelector'))) {
    if (!/^metadata\.name(?:space)?$/.test(field) && !(FIELDS[key] ?? custom()).includes(field)) {
      const unknown = `"${field}" is not a known field selector: only "metadata.name", "metadata.namespace"`
      throw badRequest(FIELDS[key] ? `field label not supported: ${field}` : unknown)
    }
    tests.push((object) => (valueAt(object, field) === value) === isEqual)
  }
  return (object) => tests.every((test) => test(object))
}
