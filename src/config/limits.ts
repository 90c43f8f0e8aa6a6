/** Input past one of these is refused. docs/validation.md states them. */
export const LIMITS = {
  fileBytes: 10 * 1024 * 1024,
  elementDepth: 100,
  attributes: 256,
  importDepth: 100,
  placeholderDepth: 100,
  resolvedLength: 1024 * 1024,
} as const;
