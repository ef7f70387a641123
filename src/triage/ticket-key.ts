/** Standards and algorithms are written like tickets. */
const TICKET_KEY = /\b(?!(?:SHA|AES|RSA|ISO|RFC|CVE|HTTP|ORA)-)[A-Z][A-Z0-9]+-\d{3,}\b/g

/** The keys of tickets in a text, such as O11Y-2328599. */
export function ticketsIn(text: string): string[] {
  return text.match(TICKET_KEY) ?? []
}
