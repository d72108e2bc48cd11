import { campay } from './campay.js';
import { chapa } from './chapa.js';
import { cinetpay } from './cinetpay.js';
import { gsma } from './gsma.js';
import { hubtel } from './hubtel.js';
import { kora } from './kora.js';
import { notchpay } from './notchpay.js';
import { onafriq } from './onafriq.js';
import { paydunya } from './paydunya.js';
import { paymob } from './paymob.js';
import { razorpay } from './razorpay.js';
import { selcom } from './selcom.js';
import { thunes } from './thunes.js';
import { vodacomMpesa } from './vodacom-mpesa.js';
import { xendit } from './xendit.js';

export const FAKES = {
  campay,
  chapa,
  cinetpay,
  gsma,
  hubtel,
  kora,
  notchpay,
  onafriq,
  paydunya,
  paymob,
  razorpay,
  selcom,
  thunes,
  'vodacom-mpesa': vodacomMpesa,
  xendit,
};
