import { accountsOfPart } from './accounts.js';
import { conformance } from './suite.js';

for (const [name, account] of accountsOfPart(2)) conformance(name, account);
