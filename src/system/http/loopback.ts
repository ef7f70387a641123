/** Whether an address is on this machine. `URL` has already put every spelling of an IP address in one form. */
export function isLoopback({ hostname }: URL): boolean {
  return /^(?:(?:.+\.)?localhost\.?|127\.\d+\.\d+\.\d+|0\.0\.0\.0|\[::1\]|\[::ffff:7f\w\w:\w+\])$/.test(hostname)
}
