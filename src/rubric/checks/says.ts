import { type FoldedText, findPhrase, fold, foldText, indexOfWhole, rawSpan } from '../../system/text/fold.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { answerText, type Round, type Transcript } from '../../transcript/transcript.ts'
import { excerpt, foundAt, type Kind, lastAnswer, type Search, unquote, type Written } from '../kind.ts'

export interface Says {
  kind: 'says'
  text: string
}

export const says: Kind<Says> = {
  prefix: 'says',
  about: 'answer',
  ordinaryWords: 'days ways pays rays lays bays hays jays nays sans saws sags saps spays stays slays sways sys sas',
  read: readSays,
  search: searchSays,
  isGivenAwayBy: (check, text) =>
    fold(check.text).includes(fold(text)) || Boolean(findPhrase(foldText(text), check.text)),
  isSpeltOutIn: ({ text }, hint) => indexOfWhole(fold(hint), fold(text)) >= 0,
}

function readSays(body: string): Says | string {
  const text = unquote(body)
  return fold(text) ? { kind: 'says', text } : 'has no text to look for. Write it as `says: shop.orders`.'
}

const foldedAnswers = new WeakMap<Round, FoldedText>()

/** A round's answer, folded once however many checks read it. */
function foldedAnswer(round: Round): FoldedText {
  const folded = foldedAnswers.get(round) ?? foldText(answerText(round))
  foldedAnswers.set(round, folded)
  return folded
}

/** Where an answer has the phrase inside a longer word, else the longest part of it. */
function closestWords(rounds: readonly Round[], text: string): string {
  const phrase = fold(text)
  const words = phrase.slice(0, 200).match(/\p{Script=Han}{2}|[\p{L}\p{N}]{3,}/gu) ?? []
  for (const part of [phrase, ...words.sort((a, b) => b.length - a.length).slice(0, 8)]) {
    for (const answer of rounds.map(foldedAnswer).reverse()) {
      const start = answer.folded.indexOf(part)
      if (start >= 0) return oneLine(excerpt(answer.raw, rawSpan(answer, { start, end: start + part.length })))
    }
  }
  return lastAnswer(rounds)
}

function searchSays({ text }: Written<Says>, { rounds }: Transcript): Search {
  for (const round of rounds) {
    const answer = foldedAnswer(round)
    const span = findPhrase(answer, text)
    if (span) return foundAt(answer.raw, span)
  }
  return { state: 'absent', closest: () => closestWords(rounds, text) }
}
