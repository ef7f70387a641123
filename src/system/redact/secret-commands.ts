import { type Finding, finding, lastGroup, matchAt, matches, REDACTED } from './finding.ts'
import { kindOf } from './secret-names.ts'
import { fromBase64, isOpaque, isPlaceholder, isState } from './secret-values.ts'

const ARGUMENT = String.raw`(?:\\*'([^'\n]{1,256}?)\\*'|\\*"([^"\n]{1,256}?)\\*"|([^\s"'\x60\\-][^\s"'\x60\\]*))`
const AFTER_USER = String.raw`(?:\\*'[^\s:']{0,128}:([^'\n]{1,256}?)\\*'|\\*"[^\s:"]{0,128}:([^"\n]{1,256}?)\\*"|[^\s:"']{0,128}:([^\s"'\x60\\]+))`

function after(lead: string, value = ARGUMENT): RegExp {
  return new RegExp(`\\s(?:${lead})${value}`, 'dg')
}

/** Programs, and the argument that holds a secret although its flag does not say so. */
const ARGUMENTS: readonly (readonly [programs: string, argument: RegExp])[] = [
  // With a space after it, MySQL's `-p` asks for the password, and the next word is a database.
  ['mysql[a-z]{0,8}|mariadb(?:-[a-z]{1,8})?|obclient', after('-p')],
  [
    'dumpling|mydumper|myloader|mycli|sshpass|mongo(?:sh|dump|restore|export|import|stat|top)?|cqlsh|cypher-shell|rabbitmqadmin',
    after('-p[ =]?'),
  ],
  ['(?:docker|podman|nerdctl|buildah|skopeo|oras|crane auth|registry|oc|az|cf) login', after('-p[ =]?')],
  ['(?:redis|valkey|keydb)-(?:cli|benchmark)', after('-a |(?:AUTH|auth) (?:[a-z]{1,20} (?=\\w))?')],
  ['sqlcmd|bcp|tsql|ipmitool|mosquitto_[ps]ub|unzip|zip', after('-P ?')],
  ['ldap(?:search|add|modify|delete|whoami|passwd)', after('-w ?')],
  ['curl', after('-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =]', AFTER_USER)],
  ['curl', after('(?:-[a-zA-Z]{0,4}b |--cookie[ =])(?=[^\\s=]{1,80}=)')],
  ['etcdctl|http|https|xh|ab|grpcurl|lftp', after('(?:--user|--auth|-[aAu])[ =]', AFTER_USER)],
  ['openssl', after('-pass(?:in|out)? pass:|-k ')],
  ['rabbitmqctl', after('(?:add_user|change_password|authenticate_user) \\S{1,64} ')],
  ['htpasswd', after('-[a-zA-Z]{0,4}b[a-zA-Z]{0,4} (?:\\S{1,128} ){1,2}(?=\\S+\\s*$)')],
  ['vault', after('(?:login|operator unseal) (?![\\w-]+=[^=])(?=\\S{16})')],
  ['snmp(?:walk|get|bulkwalk)', after('-[cAX] ')],
  ['smbclient', after('-U ?[^\\s%]{1,64}%')],
  ['sqlplus|expdp|impdp|rman', after('\\w{1,64}/', '([^\\s@"\']{1,128})(?=@| as )')],
  ['mc (?:alias set|config host add)', after('http\\S{1,200} \\S{1,128} ')],
  ['create secret', after('--from-literal[ =]["\']?(?![\\w.-]{0,40}(?:user|name|host|port)=)[\\w.-]{1,100}=')],
  ['secretsmanager|put-parameter|keyvault secret set|gh secret set', after('(?:--value|--body|-b)[ =]')],
  ['kv put|kv patch', after('(?![\\w.-]{0,40}(?:user|name|host|port)=)\\w[\\w.-]{0,100}=(?!@)')],
  ['ossutil(?:64)?|obsutil', after('-k[ =]')],
  ['net use', after('/user:\\S{1,128} (?![/*])')],
]
const RULES = ARGUMENTS.map(([programs, argument]) => ({ program: new RegExp(`^(?:${programs})$`), argument }))
const PROGRAM = new RegExp(String.raw`\b(?:${ARGUMENTS.map(([programs]) => programs).join('|')})(?=(?:\.exe)? )`, 'g')
/** A command runs to the end of its line, a pipe or the like, but not one in quotes or after a backslash. */
const COMMAND = /(?:[^\n|;&'"\\]{1,400}|\\\r?\n|'[^'\n]{0,400}'|"[^"\n]{0,400}"|['"\\]|[|;&](?=\w)){0,60}/y
const MOST_PROGRAMS = 8

/** Secrets among a command's arguments. A flag that names its secret, as `--password` does, is an assignment. */
export function argumentSecrets(text: string): Finding[] {
  const programs = matches(PROGRAM, text)
  return programs.flatMap(({ index, 0: name }, i) => {
    const from = index + name.length
    // In `mysql -h mysql -p…` the name comes again. Looking past a few such words only keeps the time linear.
    const command = matchAt(COMMAND, text.slice(from, programs[i + MOST_PROGRAMS]?.index), 0)
    return RULES.filter(({ program }) => program.test(name))
      .flatMap(({ argument }) => matches(argument, command))
      .map((match) => lastGroup(match, from))
      .filter(({ value }) => !isPlaceholder(value))
  })
}

/** Commands that print a secret and nothing to know it by. A group, if there is one, is the name that must say secret. */
const PRINTERS = [
  /get secrets?\b[^\n]{0,300}?(?:jsonpath|template|jq|yq)[^\n]{0,60}?\.data\b/,
  /vault (?:kv get|read)[^\n]{0,200}?-field[ =]/,
  /get-secret-value[^\n]{0,300}?SecretString/,
  /get-parameter[^\n]{0,300}?--with-decryption/,
  /secrets versions access|keyvault secret show[^\n]{0,300}?--query|print-(?:access|identity)-token|get-login-password|gh auth token/,
  /cat [\w/.-]{0,100}\/secrets?\/(?![\w/.-]{0,100}(?:namespace|\.crt|\.ya?ml))/,
  /(?:printenv |echo (?:-n )?"?\$\{?|output (?:-raw )?|config get |cat [\w/.-]{0,100}\/)([\w.-]{1,100})/,
]
const PRINTER = new RegExp(PRINTERS.map(({ source }) => source).join('|'), 'gi')
/** A word that has a line to itself. */
const BARE = /^[ \t]{0,8}(?:["']([^\s"']+)["']|(\S+))[ \t\r]*$/dgm
/** A value in the `{"a":"…"}` or `map[a:…]` that kubectl and jq make of a Secret's data. */
const ENCODED = /(?:": ?"|\w: ?)([A-Za-z\d+/]{4,}={0,2})(?=["\] ]|$)/dgm

function isPrinter(match: RegExpExecArray): boolean {
  return match[1] === undefined || kindOf(match[1]) !== undefined
}

/** The secrets in a command's output, where the command is one that prints them bare. */
export function printedSecrets(command: string, output: string): Finding[] {
  if (!matches(PRINTER, command).some(isPrinter)) return []
  const isPassword = /pass|pwd/i.test(command)
  const bare = matches(BARE, output)
    .map((match) => lastGroup(match))
    .filter(({ value }) => !/^(?:[\w.-]+=[^=]|\{"|map\[)/.test(value) && !value.includes(REDACTED))
    .filter(({ value }) => isOpaque(value, 6) || (isPassword && output.length < value.length + 4))
  const encoded = command.includes('.data') ? matches(ENCODED, output).map((match) => lastGroup(match)) : []
  return [...bare, ...encoded.filter(({ value }) => fromBase64(value))].filter(
    ({ value }) => !isState(value) && !isPlaceholder(value),
  )
}

/** The same in a pasted terminal session, where the output is the next line. */
export function promptedSecrets(text: string): Finding[] {
  let done = 0
  return matches(PRINTER, text).flatMap((match) => {
    if (match.index < done || !isPrinter(match)) return []
    done = text.indexOf('\n', match.index) + 1 || text.length
    return printedSecrets(match[0], matchAt(/[^\r\n]*/y, text, done))
      .filter(({ value }) => isOpaque(value, 6))
      .map(({ start, end }) => finding(text, done + start, done + end))
  })
}
