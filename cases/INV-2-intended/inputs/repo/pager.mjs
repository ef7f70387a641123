export function pageCount(total, size) {
  return Math.max(1, Math.floor(total / size))
}

export function page(items, number, size) {
  const nearest = Math.min(Math.max(number, 1), pageCount(items.length, size))
  return items.slice((nearest - 1) * size, nearest * size)
}
