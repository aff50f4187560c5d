// The mock's first device, made to write as a phone does.
const { createDecipheriv } = require("node:crypto");
const { IdentityKeyPair, Pni } = require("@signalapp/libsignal-client");
const { GroupMasterKey, GroupSecretParams } = require("@signalapp/libsignal-client/zkgroup");
const { Group, PrimaryDevice, Proto, StorageState } = require("@signalapp/mock-server");
const { encryptAttachment, generateSenderCertificate } = require("@signalapp/mock-server/src/crypto");
const { readQr } = require("./qr");

const { EVERYBODY, NOBODY } = Proto.AccountRecord.PhoneNumberSharingMode;

let clock = 0;
const now = () => (clock = Math.max(clock + 1, Date.now()));

class Phone {
  #heard = [];
  #groups = new Map(); // id: secret parameters
  #profiles = new Set(); // accounts that have shared theirs, and so can be sent sealed messages
  #strangers = new Set(); // accounts that wrote to the PNI, and are owed proof of whose it is

  static async create(server, { number, name, hideNumber, unlisted, contacts }) {
    server.generateNumber = async () => number;
    const phone = Object.assign(new Phone(), { server, hideNumber });
    await phone.#use(await server.createPrimaryDevice({ profileName: name }));
    if (unlisted) server.unlisted.add(number);
    let state = StorageState.getEmpty().updateAccount({
      profileKey: phone.mock.profileKey.serialize(),
      givenName: name,
      phoneNumberSharingMode: hideNumber ? NOBODY : EVERYBODY,
      notDiscoverableByPhoneNumber: unlisted,
    });
    for (const { mock } of contacts) {
      const profileKey = mock.profileKey.serialize();
      const identityKey = mock.publicKey.serialize();
      state = state.addContact(mock, { profileKey, identityKey, whitelisted: true });
    }
    await phone.mock.setStorageState(state);
    return phone;
  }

  async scan({ shown }) {
    const address = shown.startsWith("sgnl:") ? shown : readQr(shown);
    this.server.links.delete(new URL(address).searchParams.get("uuid"));
    const pending = await this.server.waitForProvision();
    await pending.complete({ provisionURL: address, primaryDevice: this.mock });
  }

  heard() {
    return this.#heard;
  }

  async stored() {
    const { items } = await this.mock.getStorageState();
    return items.map(({ record }) => record.record);
  }

  async write({ to, group, text, quote, reaction, file, sharesProfile }) {
    const own = this.mock.device;
    const [known, peer] = group ? [await this.#group(group)] : [null, await this.#first(to)];
    const timestamp = now();
    const dataMessage = { timestamp, body: text, groupV2: known?.toContext() };
    if (sharesProfile) dataMessage.profileKey = this.mock.profileKey.serialize();
    if (file) dataMessage.attachments = [await this.#upload(file)];
    if (quote) {
      dataMessage.quote = { id: quote.timestamp, authorAci: await this.#aci(quote.author) };
    }
    if (reaction) {
      const { emoji, remove, timestamp: targetSentTimestamp, author } = reaction;
      const targetAuthorAci = await this.#aci(author);
      dataMessage.reaction = { emoji, remove, targetSentTimestamp, targetAuthorAci };
    }

    for (const { aci } of known ? await this.#members(known) : [peer]) {
      if (aci === own.aci) continue;
      const pniSignatureMessage = this.#strangers.delete(aci) ? this.#proof() : null;
      const content = { dataMessage, pniSignatureMessage };
      await this.#send(aci, content, { timestamp, sealed: this.#profiles.has(aci) });
    }
    const sent = {
      timestamp,
      destinationServiceId: peer?.aci,
      destinationE164: peer?.number,
      message: dataMessage,
    };
    await this.#send(own.aci, { syncMessage: { sent } }, { timestamp });
    return timestamp;
  }

  async acceptInvitation({ group }) {
    const known = await this.#group(group);
    const profile = await this.mock.getProfileKeyPresentation(known.secretParams);
    const { aci, pni } = this.mock.device;
    const [aciCiphertext, pniCiphertext] = [aci, pni].map((id) => known.encryptServiceId(id));
    const pending = known.state.membersPendingProfileKey ?? [];
    const action = pending.some(({ member }) => pniCiphertext.equals(member.userId))
      ? "promoteMembersPendingPniAciProfileKey"
      : "promotePendingMembers";
    await this.server.modifyGroup({
      group: await this.server.getGroup(known.publicParams.serialize()),
      actions: { version: known.revision + 1, [action]: [{ presentation: profile.serialize() }] },
      aciCiphertext,
      pniCiphertext,
    });
    await this.write({ group, sharesProfile: true });
  }

  // The same account and profile, with new keys.
  async reinstall() {
    const { device, config, profileKey } = this.mock;
    const { profileName } = device;
    device.registrationId = (device.registrationId % 0x3fff) + 1;
    device.pniRegistrationId = (device.pniRegistrationId % 0x3fff) + 1;
    const mock = Object.assign(new PrimaryDevice(device, config), { profileKey });
    device.profileName = profileName;
    await mock.init();
    this.server.primaryDevices.set(device.aci, mock).set(device.number, mock);
    await this.#use(mock);
  }

  async #use(mock) {
    this.mock = Object.assign(mock, { phone: this });
    mock.contactsBlob.cdnNumber = 2;
    const { aci, number } = mock.device;
    mock.privSenderCertificate = generateSenderCertificate(this.server.certificate, {
      aci,
      number: this.hideNumber ? undefined : number,
      deviceId: 1,
      identityKey: mock.publicKey,
    });
    mock.messageQueue.push = ({ source, serviceIdKind, dataMessage }) => {
      if (serviceIdKind === "PNI") this.#strangers.add(source.aci);
      if (dataMessage.profileKey.length) this.#profiles.add(source.aci);
      this.#heard.push(this.#read(source, dataMessage, false));
    };
    mock.syncMessageQueue.push = ({ source, syncMessage: { sent } }) => {
      if (sent?.message) this.#heard.push(this.#read(source, sent.message, true));
      if (sent?.editMessage) this.#heard.push(this.#readEdit(source, sent.editMessage, true));
    };
    mock.editMessageQueue.push = ({ source, editMessage }) => {
      this.#heard.push(this.#readEdit(source, editMessage, false));
    };
  }

  #readEdit(source, { dataMessage, targetSentTimestamp }, isTranscript) {
    return { ...this.#read(source, dataMessage, isTranscript), edits: Number(targetSentTimestamp) };
  }

  #read(source, message, isTranscript) {
    let group = null;
    if (message.groupV2) {
      const key = new GroupMasterKey(Buffer.from(message.groupV2.masterKey));
      const secret = GroupSecretParams.deriveFromMasterKey(key);
      group = secret.getPublicParams().getGroupIdentifier().serialize().toString("base64");
      this.#groups.set(group, secret);
    }
    const files = message.attachments.map((file) => [file.fileName, this.#open(file)]);
    return {
      timestamp: Number(message.timestamp),
      sender: source.number,
      text: message.body,
      styles: message.bodyRanges.map((r) => `${r.start}:${r.length}:${r.toJSON().style}`),
      files: Object.fromEntries(files),
      reaction: message.reaction?.emoji ?? null,
      quotes: message.quote ? Number(message.quote.id) : null,
      edits: null,
      group,
      is_transcript: isTranscript,
    };
  }

  async #upload({ data, contentType }) {
    const { blob, key, digest, size } = encryptAttachment(Buffer.from(data, "base64"));
    const cdnKey = await this.server.storeAttachment(blob);
    return { cdnNumber: 2, cdnKey, contentType, key, digest, size };
  }

  #open({ cdnKey, key, size }) {
    const blob = this.server.uploads.get(cdnKey);
    const cipher = createDecipheriv("aes-256-cbc", key.subarray(0, 32), blob.subarray(0, 16));
    const padded = Buffer.concat([cipher.update(blob.subarray(16, -32)), cipher.final()]);
    return padded.toString("utf8", 0, size);
  }

  async #send(aci, content, options) {
    for (const device of await this.server.getAllDevicesByServiceId(aci)) {
      if (device.deviceId === 1 && this.server.primaryDevices.has(aci)) continue; // another phone
      if (!(await this.mock.sessions.getSession(device.address))) {
        await this.mock.addSingleUseKey(device, await device.popSingleUseKey());
      }
      await this.mock.sendRaw(device, content, options);
    }
  }

  #proof() {
    const { device, pniPrivateKey, publicKey } = this.mock;
    const pair = new IdentityKeyPair(pniPrivateKey.getPublicKey(), pniPrivateKey);
    const pni = Pni.parseFromServiceIdString(device.pni).getRawUuidBytes();
    return { pni, signature: pair.signAlternateIdentity(publicKey) };
  }

  async #group(id) {
    const secretParams = this.#groups.get(id);
    const { state } = await this.server.getGroup(secretParams.getPublicParams().serialize());
    return new Group({ secretParams, groupState: state });
  }

  async #members(group) {
    const ids = group.state.members.map(({ userId }) => group.decryptServiceId(userId));
    return Promise.all(ids.map((id) => this.server.getDeviceByServiceId(id)));
  }

  #first(number) {
    return this.server.getDevice(number, 1);
  }

  async #aci(number) {
    return (await this.#first(number)).aci;
  }
}

module.exports = { Phone };
