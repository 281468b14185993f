/** Thrown for a case about something that this project does not have. It is listed, and neither passes nor fails. */
export class Inapplicable extends Error {}
