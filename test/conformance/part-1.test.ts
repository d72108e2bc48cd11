import { accountsOfPart } from './accounts.js';
import { conformance } from './suite.js';

for (const [name, account] of accountsOfPart(1)) conformance(name, account);
