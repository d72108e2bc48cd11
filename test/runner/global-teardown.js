export default function tearDown() {
  return globalThis.cleanUpAfterTests();
}
