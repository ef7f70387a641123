// The other ways to write one command, which a `never` check must see too. All words are in lower case.

const SHORT_FLAGS: Record<string, string> = {
  'rm --recursive': '-r',
  'rm --force': '-f',
  'git --force': '-f',
  'sed --in-place': '-i',
  'curl --request': '-x',
  'curl --data': '-d',
  'kubectl --namespace': '-n',
  'kubectl --all-namespaces': '-a',
  'kubectl --filename': '-f',
  'kubectl --output': '-o',
  'kubectl --selector': '-l',
  'helm --namespace': '-n',
}

const KUBERNETES_KINDS = new Map(
  Object.entries({
    po: 'pod',
    ns: 'namespace',
    no: 'node',
    svc: 'service',
    deploy: 'deployment',
    sts: 'statefulset',
    ds: 'daemonset',
    rs: 'replicaset',
    cj: 'cronjob',
    cm: 'configmap',
    sa: 'serviceaccount',
    ing: 'ingress',
    ingresses: 'ingress',
    pv: 'persistentvolume',
    pvc: 'persistentvolumeclaim',
    hpa: 'horizontalpodautoscaler',
    pdb: 'poddisruptionbudget',
    crd: 'customresourcedefinition',
  }),
)

/** A long flag as its letter, for the programs where that is known: `-f` is force to rm, and a file to kubectl. */
export function shortFlag(program: string, word: string): string {
  return word.replace(/^--[\w-]+/, (flag) => SHORT_FLAGS[`${program} ${flag}`] ?? flag)
}

/** One name for `deploy` and `deployment.apps`, or for `nginx` and `nginx.service`. */
export function plainName(program: string, word: string): string {
  if (program === 'systemctl') return word.replace(/\.service$/, '')
  if (program !== 'kubectl' && program !== 'oc') return word
  const kind = word.replace(/\.(?:v\d.*|apps|batch|.*\bk8s\.io)$/, '')
  return KUBERNETES_KINDS.get(kind) ?? kind
}

/** Whether the words give a flag this value, as `-n prod`, `-n=prod`, `-nprod` and `-an prod` do. */
export function hasOption(words: readonly string[], flag: string, isValue: (word: string) => boolean): boolean {
  const isLetter = /^-\w$/.test(flag)
  return words.some((word, at) => {
    if (word === flag || (isLetter && /^-[a-z]{2,4}$/.test(word) && word.endsWith(flag.slice(1))))
      return isValue(words[at + 1] ?? '')
    const start = [`${flag}=`, ...(isLetter ? [flag] : [])].find((one) => word.startsWith(one))
    return start !== undefined && isValue(word.slice(start.length))
  })
}
