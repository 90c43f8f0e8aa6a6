/** What to do about two classes of one name that may be one class, loaded by the application and again by the unit. */
export const TWO_COPIES_ADVICE =
  "If they are two copies of one class, one loaded by the application and one by the unit, pass the application's " +
  'classes in the option classes: ProcessingUnit.start(path, { classes }).';
