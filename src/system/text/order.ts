/** Orders by code unit, so that written files are the same in every locale. */
export function byText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b)
}
