import { MOST_RESULT_CHARACTERS } from '../loop/run-agent.ts'

/** The characters that a tool may fill. It leaves room for notes below the size at which the loop cuts a result. */
export const RESULT_ROOM = MOST_RESULT_CHARACTERS - 2000
