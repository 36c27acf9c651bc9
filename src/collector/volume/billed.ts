const ARCHIVES = ['s3', 'file']
const NO_BILL = ['devnull', 'router', 'default']

/** Whether a type of destination is a SIEM or the like, as far as can be told. */
export const isBilled = (type: string): boolean =>
  !ARCHIVES.includes(type) && !NO_BILL.includes(type)

/** The ids of the destinations worth cutting: those that get most bytes first, and archives after them. */
export function billedFirst(
  destinations: readonly { id: string; type: string }[],
  bytesTo: (id: string) => number,
): string[] {
  const rankOf = ({ id, type }: { id: string; type: string }) =>
    Number(bytesTo(id) > 0 && isBilled(type))
  return destinations
    .filter(({ type }) => !NO_BILL.includes(type))
    .sort((one, other) => rankOf(other) - rankOf(one) || bytesTo(other.id) - bytesTo(one.id))
    .map(({ id }) => id)
}
