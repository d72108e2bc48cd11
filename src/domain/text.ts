export const escapeRegExp = (text: string): string => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');

/** Removes the direction marks, zero-width spaces and soft hyphens that come along when text is copied. */
export const withoutInvisible = (text: string): string => text.replace(/\p{Cf}/gu, '');
