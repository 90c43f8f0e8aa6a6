/** Lets all the work end before it throws the earliest failure, which may be the cause of the others. */
export async function allOf<T>(work: readonly Promise<T>[]): Promise<T[]> {
  const all = Promise.all(work);
  await Promise.allSettled([all, ...work]);
  return all;
}
