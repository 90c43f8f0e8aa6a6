/** A failure that spaceunit expects and explains. The launcher shows its message, without a stack trace. */
export class SpaceUnitError extends Error {
  constructor(message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = new.target.name;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
