import type { Investigation, Stage } from './result.ts'

function whyNoFix({ reproduce, diagnose, verify }: Investigation, requireReproduction: boolean): string | undefined {
  if (!diagnose || !verify) return 'There is no verified diagnosis.'
  if (verify.verdict !== 'bug') return `The verdict is ${verify.verdict}, not bug.`
  if (diagnose.confidence === 'low') return 'Confidence in the cause is low.'
  if (diagnose.fixApproach === 'needs-design-decision') return 'The fix needs a design decision.'
  if (requireReproduction && !reproduce?.reproduced)
    return 'The bug was not reproduced, and requireReproduction is set.'
  return undefined
}

/** Why a stage must not run, given the ones before it, or undefined where it must. */
export function whyNot(stage: Stage, soFar: Investigation, requireReproduction: boolean): string | undefined {
  const { classify, reproduce, failed } = soFar
  if (failed) return `The ${failed.stage} stage failed.`
  if (stage === 'classify') return undefined
  if (classify?.kind !== 'bug') return `The issue is not a bug report: it was classified as ${classify?.kind}.`
  if (reproduce?.skipped && stage !== 'verify') return 'Reproduction was skipped.'
  if (reproduce?.skipped && !reproduce.staticEvidence.length)
    return 'Reproduction was skipped, and there is not enough static evidence.'
  return stage === 'fix' ? whyNoFix(soFar, requireReproduction) : undefined
}
