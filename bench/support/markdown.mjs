export const whole = (number) => Math.round(number).toLocaleString('en-US')
export const cases = (size) => (size === 1 ? '1 case' : `${whole(size)} cases`)

/** The median, with the fastest and slowest round. */
export const withRange = ({ seconds, times }) =>
  `${seconds.toFixed(2)} (${Math.min(...times).toFixed(2)}–${Math.max(...times).toFixed(2)})`

export const printRow = (cells) => console.log(`| ${cells.join(' | ')} |`)

export function startTable(title, method, columns) {
  console.log(`\n## ${title}\n\n${method}\n`)
  printRow(columns)
  printRow(columns.map(() => '---'))
}
