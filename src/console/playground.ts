/** How one simulated account stands, in words. */
export type SimulatedState = { account: string; simulator: string; conditions: string[]; balances: string[] };

/** What the sandbox provides to the console, so that the console can start transfers at simulated providers. */
export type Playground = {
  /** `plays` names the scenarios that the flow supports. */
  flows: { account: string; flow: string; plays: string[] }[];
  scenarios: { name: string; summary: string }[];
  accounts: {
    states(): SimulatedState[];
    /** `condition` is `outage`, `throttling` or `low_float`, or `normal` to end them all. */
    setCondition(account: string, condition: string, on: boolean): Promise<void>;
    setBalance(account: string, currency: string | undefined, amount: string | undefined): void;
  };
  /** Starts a transfer, and resolves with its id. Without a scenario the provider behaves. */
  play(account: string, flow: string, scenario: string | undefined): Promise<string>;
  /** What the simulated provider's own record says of the transfer. */
  providerRecord(transferId: string): Promise<string | undefined>;
  /**
   * The HTTP status that the gateway gave each forged callback. Refused callbacks are not stored, so only the sandbox
   * knows.
   */
  forgeries(transferId: string): Promise<number[]>;
};
