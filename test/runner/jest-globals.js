/** What a test gets from `@jest/globals`, which itself works only inside jest's sandbox. */
export const { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, jest, test } = globalThis.jestGlobals;
