/** The result of `work`, or undefined if it fails or is not there in time. */
export function within<T>(milliseconds: number, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(undefined), milliseconds);
    void work.then(resolve, () => resolve(undefined)).finally(() => clearTimeout(timer));
  });
}
