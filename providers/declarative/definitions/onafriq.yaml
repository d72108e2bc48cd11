title: Onafriq
base_url: {} # Onafriq gives both hosts with the account.
settings:
  corporate_code: { about: the corporate code, secret: false }
  password: the API password
  unique_key: the key that mfsSign is made with
currencies: [KES, UGX, TZS, RWF, GHS, XOF, XAF, ZMW, CDF]
amounts: { unit: major }

payout:
  needs: [phone, sender.first_name, sender.last_name, sender.country, recipient.first_name, recipient.last_name]
  countries: { KE: KES, UG: UGX, TZ: TZS, RW: RWF, GH: GHS, SN: XOF, CI: XOF, BJ: XOF, CM: XAF, ZM: ZMW, CD: CDF }
  provider_fields:
    purpose_of_transfer: { about: "Onafriq's code for the purpose, such as PT3." }
    source_of_funds: { about: "Onafriq's code for the source of funds, such as SF1." }
    sender_id_type: { about: "Onafriq's code for the sender's document, such as ID1. Without it, no document is sent." }
  create:
    post: /callService
    json:
      corporateCode: "{{ settings.corporate_code }}"
      password: "{{ settings.password }}"
      mfsSign: "{{ hash('sha256', settings.password + our_ref + settings.unique_key).hex() }}"
      batchId: "{{ our_ref }}"
      requestBody:
        - thirdPartyTransId: "{{ our_ref }}"
          instructionType: { destAcctType: "{{ 1 }}", amountType: "{{ 2 }}" } # A wallet, and the amount that it receives.
          amount: { amount: "{{ number(amount) }}", currencyCode: "{{ currency }}" }
          sender:
            msisdn: "{{ replace(sender.phone, '+', '') }}"
            fromCountry: "{{ sender.country }}"
            name: "{{ sender.first_name }}"
            surname: "{{ sender.last_name }}"
            address: "{{ sender.address }}"
            dateOfBirth: "{{ sender.date_of_birth }}"
            document:
              $if: "{{ provider_fields.sender_id_type != '' }}"
              idType: "{{ provider_fields.sender_id_type }}"
              idNumber: "{{ sender.id_number }}"
          recipient:
            msisdn: "{{ phone.digits }}"
            toCountry: "{{ phone.country }}"
            name: "{{ recipient.first_name }}"
            surname: "{{ recipient.last_name }}"
          purposeOfTransfer: "{{ provider_fields.purpose_of_transfer }}"
          sourceOfFunds: "{{ provider_fields.source_of_funds }}"
    # A repeat gets the same code as any other refusal, so only the message can identify it.
    duplicate: "{{ body.details.transResponse[0].status.?messageDetail.orValue('').lowerAscii().matches('already|duplicate') }}"
    refused: { details.transResponse.0.status.code: 101 }
    accepted: { details.transResponse.0.status.code: 100 }
    resend: { same_ref_for: 1h } # There is no status query, so resends also need the account's guard_shown.
    at: details.transResponse.0.status
    read: { message: [messageDetail, message] }
  callback:
    trust_url: true
    read:
      our_ref: thirdPartyTransId
      their_ref: mfsTransId
      status: "{{ body.status.code.startsWith('ER') ? 'ER' : body.status.code }}" # Every ER code is a final failure.
      amount: [receiveAmount.amount, not_reported]
      currency: receiveAmount.currencyCode
      receipt: e_trans_id
      message: "{{ body.status.code }} {{ body.status.?message.orValue('') }}"
  statuses: { MR101: succeeded, MR102: pending, MR103: pending, MR108: pending, ER: failed }
