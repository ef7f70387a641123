import type { Finding } from './finding.ts'
import { blockDocuments, CUT_OFF, type Field, flowDocuments } from './outline.ts'
import { argumentSecrets } from './secret-commands.ts'
import { holdsSecret, kindOf } from './secret-names.ts'
import { fromBase64, isOpaque, isPlaceholder, isState } from './secret-values.ts'

/** A finding in one field's value, measured from the start of that value. */
export interface FieldFinding extends Finding {
  field: Field
}

/** A mapping or a list. Keys are looked up in lower case and without `_`, since each SDK spells them its own way. */
class Entry {
  readonly field: Field
  readonly #byKey = new Map<string, Field[]>()

  constructor(field: Field) {
    this.field = field
    for (const one of field.fields) {
      const key = one.key.toLowerCase().replaceAll('_', '')
      const same = this.#byKey.get(key)
      if (same) same.push(one)
      else this.#byKey.set(key, [one])
    }
  }

  all(...keys: string[]): Field[] {
    return keys.flatMap((key) => this.#byKey.get(key) ?? [])
  }

  has(...keys: string[]): boolean {
    return keys.some((key) => this.#byKey.has(key))
  }

  says(key: string, pattern: RegExp): boolean {
    return this.#byKey.get(key)?.some(({ value }) => pattern.test(value)) ?? false
  }

  /** Every scalar at or below these keys. */
  under(...keys: string[]): Field[] {
    return this.all(...keys).flatMap(scalars)
  }
}

function scalars(field: Field): Field[] {
  return [...(field.value ? [field] : []), ...field.fields.flatMap(scalars)]
}

function opaque(fields: Field[]): Field[] {
  return fields.filter(({ value }) => isOpaque(value))
}

function isEncoded({ value }: Field): boolean {
  return value.length >= 8 && value.length % 4 === 0 && /^[ -~\s]+$/.test(fromBase64(value) ?? '')
}

const NAMES = ['name', 'key', 'parameterkey', 'parametername', 'optionname', 'variablename', 'path']
const VALUES = ['value', 'values', 'parametervalue', 'variablevalue', 'defaultvalue', 'default', 'securevalue']
const SECRET_TYPE = /^(?:Opaque|kubernetes\.io\/[\w-]+|bootstrap\.kubernetes\.io\/token|helm\.sh\/release\.v1)$/

/** Each rule gives the fields of one mapping that are secret. */
const RULES: Record<string, (entry: Entry) => Field[]> = {
  'a Kubernetes Secret': (entry) =>
    entry.says('kind', /^Secret$/) || entry.says('type', SECRET_TYPE)
      ? [...entry.under('data'), ...entry.all(CUT_OFF).flatMap(({ fields }) => fields.filter(isEncoded))]
      : [],
  'a list of Secrets, whose items have no kind': (entry) =>
    entry.says('kind', /^SecretList$/)
      ? entry.all('items').flatMap(({ fields }) => fields.flatMap((item) => new Entry(item).under('data')))
      : [],
  'what only a Secret or a Grafana data source has': (entry) => entry.under('stringdata', 'securejsondata'),
  'data in base64, whose kind was cut off or left out': (entry) => {
    const data = entry.has('kind')
      ? []
      : entry.all('data').flatMap(({ fields }) => fields.filter(({ key, value }) => key && value))
    const isBase64 = data.every(({ value }) => /^[A-Za-z\d+/]+={0,2}$/.test(value) || isPlaceholder(value))
    return isBase64 && data.some(isEncoded) ? data : data.filter(isEncoded)
  },
  'a value beside its name, as in an env list': (entry) => {
    const names = entry.has(...VALUES) ? entry.all(...NAMES).slice(0, NAMES.length) : []
    return names.flatMap((name) => entry.under(...VALUES).filter(({ value }) => holdsSecret(name.value, value)))
  },
  'a value below its name, as in Spring, or a block of text': ({ field }) =>
    kindOf(field.key)
      ? field.fields.filter(
          ({ key, value }) =>
            (/^value$/i.test(key) || (!key && (kindOf(field.key) === 'password' || isOpaque(value)))) &&
            holdsSecret(field.key, value),
        )
      : [],
  'a map of passwords or keys': ({ field }) =>
    /^(?:passwords|tokens|api_?keys)$/i.test(field.key) ? opaque(field.fields) : [],
  'a value marked as secret, by Terraform, AWS or a CI service': (entry) =>
    ['sensitive', 'masked', 'secret', 'issecret', 'secured'].some((key) => entry.says(key, /^true$/i)) ||
    entry.says('type', /^SecureString$/)
      ? entry.under('value')
      : [],
  'attributes that Terraform marks': (entry) =>
    [
      ['values', 'sensitivevalues'],
      ['before', 'beforesensitive'],
      ['after', 'aftersensitive'],
    ].flatMap(([values = '', marks = '']) => {
      const marked = new Set(
        entry.all(marks).flatMap(({ fields }) => fields.flatMap(({ key, value }) => (value === 'true' ? key : []))),
      )
      return marked.size
        ? entry.all(values).flatMap(({ fields }) => fields.filter(({ key }) => marked.has(key)).flatMap(scalars))
        : []
    }),
  "Terraform's random_password": (entry) => (entry.has('bcrypthash', 'minspecial') ? entry.under('result') : []),
  'Azure Key Vault, and the keys of an account': (entry) =>
    entry.says('id', /\.vault\.[\w.]{1,40}\/secrets\//) || entry.has('keyname') ? entry.under('value') : [],
  "Google's Secret Manager": (entry) =>
    entry.says('name', /\/secrets\/[\w-]+\/versions\//)
      ? entry.all('payload').flatMap((one) => new Entry(one).under('data'))
      : [],
  'a key that AWS KMS has decrypted': (entry) => (entry.has('keyid') ? entry.under('plaintext') : []),
  "Vault's key-value store": (entry) =>
    entry.all('metadata').some((one) => new Entry(one).has('deletiontime')) ? entry.under('data') : [],
  'any other reply of Vault': (entry) =>
    entry.has('leaseduration') ? opaque(entry.under('data')).filter(({ key }) => !/accessor|_id$|user/.test(key)) : [],
  'a JSON web key': (entry) => (entry.has('kty') ? entry.under('d', 'p', 'q', 'dp', 'dq', 'qi', 'k') : []),
}

/** A Secret also holds these, and the same words elsewhere are evidence. */
const PLAIN_KEY = /(?:user|name|host|port|database|db|region|bucket|namespace|id)$/i

function whole(field: Field): FieldFinding {
  return { field, start: 0, end: field.value.length, value: PLAIN_KEY.test(field.key) ? '' : field.value }
}

/** A list may be a command's arguments, where only the words before a password give it away. */
function inArguments({ fields, parent }: Field): FieldFinding[] {
  if (fields.some(({ key }) => key) || !fields.some(({ value }) => value.startsWith('-'))) return []
  // A container's program is under `command`, or is its image's, and the rest under `args`.
  const program = parent?.fields
    .slice(0, 40)
    .find(({ key, fields: own }) => /^(?:command|cmd|entrypoint|path)$/i.test(key) && own !== fields)
  const lead = program
    ? `${scalars(program)
        .slice(0, 8)
        .map(({ value }) => value.slice(0, 100))
        .join(' ')} `
    : ''
  // Each argument is one word, whatever it holds.
  const words = fields.map(({ value }) => value.replace(/[\s"'`\\|;&]/g, '_'))
  const found = argumentSecrets(lead + words.join(' ')).sort((a, b) => b.start - a.start)
  let at = lead.length
  return fields.flatMap((field, i): FieldFinding[] => {
    const { value } = field
    const from = at
    at += value.length + 1
    while ((found.at(-1)?.start ?? at) < from) found.pop()
    const start = (found.at(-1)?.start ?? at) - from
    if (start < value.length) return [{ field, start, end: value.length, value: value.slice(start) }]
    const flag = fields[i - 1]?.value ?? ''
    return /^--?[\w.-]+$/.test(flag) && !value.startsWith('-') && holdsSecret(flag, value) ? [whole(field)] : []
  })
}

/** The secrets that only their place in a document gives away. */
export function secretFields(field: Field): FieldFinding[] {
  if (field.fields.length === 0) return []
  const entry = new Entry(field)
  const own = Object.values(RULES)
    .flatMap((rule) => rule(entry))
    .filter(({ value }) => value && !isPlaceholder(value) && !isState(value))
  return [...own.map(whole), ...inArguments(field), ...field.fields.flatMap(secretFields)]
}

/** Every rule needs one of these, so most logs are not read as documents at all. */
const WORTH_READING =
  /(?:data|values?|default|result|plaintext|kty|sensitive|kind)["']? {0,40}:|(?:pass\w{0,7}|secrets?|tokens?|keys?(?:_\w{3})?)["']?:[ \t]{0,8}[\r\n|>[{]|(?:- |["'])--?[a-z]/i

/** The same for YAML and JSON in a text, whole or in part. */
export function structuredSecrets(text: string): Finding[] {
  if (!WORTH_READING.test(text)) return []
  const found: Finding[] = []
  for (const documents of [blockDocuments(text), flowDocuments(text)])
    for (const document of documents)
      for (const { field, start, end, value } of secretFields(document))
        found.push({ start: field.start + start, end: field.start + end, value })
  return found
}
