// The 3D backend, for VRM 0.x and 1.0.

import { request } from "../common/api.js";
import { VOWELS } from "./mouths.js";
import { VrmStage } from "./vrm-stage.js";

const NOT_BUILT =
  "3D faces need a part that this installation lacks. Install Node.js, install Indwell again " +
  "(in a checkout, run `npm install` and `npm run build`), then reload this page";
/** The library renames a 0.x model's expressions, but a pack may still use the old names. */
const RENAMED = new Map(
  Object.entries({
    joy: "happy", sorrow: "sad", fun: "relaxed", a: "aa", i: "ih", u: "ou", e: "ee", o: "oh",
    blink_l: "blinkleft", blink_r: "blinkright",
  }),
);
const NOT_EMOTIONS = /^(aa|ih|ou|ee|oh|blink(left|right)?|look(up|down|left|right))$/;
const ARM_DROP = 1.25;
const GAZE_DEGREES = 25;
// At full strength many emotions hold the mouth open, which hides the speech.
const EMOTION_WHILE_SPEAKING = 0.75;
// Hair flies apart on longer steps.
const MAX_STEP_S = 0.05;

/** A model is a stranger's file, and must not make the page request anything. */
const refuseOtherFiles = ({ json }) => ({
  name: "refuse-other-files",
  beforeRoot() {
    if ([...(json.buffers ?? []), ...(json.images ?? [])].some(({ uri }) => uri !== undefined)) {
      throw new Error("it refers to other files, so export it again with everything embedded");
    }
  },
});

async function parse({ GLTFLoader, VRMLoaderPlugin }, bytes) {
  const loader = new GLTFLoader().register(refuseOtherFiles).register((parser) => new VRMLoaderPlugin(parser));
  const { userData } = await loader.parseAsync(bytes, "").catch((cause) => {
    throw new Error(`the model cannot be read (${cause.message})`, { cause });
  });
  if (!userData.vrm) throw new Error("the file is not a VRM model");
  return userData.vrm;
}

/** @implements {import("./face.js").Rig} */
export class VrmRig {
  #three;
  #vrm;
  #stage;
  /** Those that move something, by lower-case name. */
  #expressions;
  /** A 0.x model's bones face the other way, which reverses turns about x and z. */
  #facing;

  static async load(layer, { url }) {
    const three = await import("../vendor/vrm.js").catch((cause) => {
      throw new Error(NOT_BUILT, { cause });
    });
    const bytes = await (await request(url, { patient: true })).arrayBuffer();
    return new VrmRig(three, layer, await parse(three, bytes));
  }

  constructor(three, layer, vrm) {
    this.#three = three;
    this.#vrm = vrm;
    this.#facing = vrm.meta.metaVersion === "0" ? -1 : 1;
    const working = (vrm.expressionManager?.expressions ?? []).filter(({ binds }) => binds.length);
    this.#expressions = new Map(working.map((each) => [each.expressionName.toLowerCase(), each]));
    for (const expression of working) expression.overrideMouth = "none";
    // 0.x cannot say so itself, but its joy mostly shuts the eyes, and a blink on top would crush them.
    if (this.#facing < 0 && this.#expressions.has("happy")) this.#expressions.get("happy").overrideBlink = "blend";
    this.#stand();
    this.#stage = new VrmStage(three, layer, vrm);
    this.maxFramesPerSecond = this.#stage.maxFramesPerSecond;
    this.abilities = this.#findAbilities();
  }

  draw(pose, mouth) {
    for (const expression of this.#expressions.values()) expression.weight = 0;
    const strength = 1 - (1 - EMOTION_WHILE_SPEAKING) * (1 - pose.repose);
    for (const [name, weight] of pose.expressions) this.#express(name, strength * weight);
    for (const name of this.#blinkNames()) this.#express(name, pose.blink);
    if (this.abilities.mouth === "vowels") for (const vowel of VOWELS) this.#express(vowel, mouth[vowel]);
    if (this.abilities.mouth === "axes") this.#openMouth(mouth);
    this.#turn("spine", 0.012 * pose.breath, 0.03 * pose.yaw, -0.018 * pose.sway);
    this.#turn("head", 0.16 * pose.pitch - 0.012 * pose.breath, 0.26 * pose.yaw, -0.13 * pose.roll);
    const { lookAt } = this.#vrm;
    if (lookAt) Object.assign(lookAt, { yaw: GAZE_DEGREES * pose.gazeX, pitch: GAZE_DEGREES * pose.gazeY });
    this.#vrm.update(Math.min(pose.stepS, MAX_STEP_S));
    this.#stage.render();
  }

  boxes() {
    return this.#stage.boxes();
  }

  head() {
    return this.#stage.head();
  }

  dispose() {
    this.#three.VRMUtils.deepDispose(this.#vrm.scene);
    this.#stage.dispose();
  }

  /** Faces the viewer, with the arms lowered from the T that models are saved in. */
  #stand() {
    const vrm = this.#vrm;
    const { VRMUtils } = this.#three;
    VRMUtils.removeUnnecessaryVertices(vrm.scene);
    VRMUtils.combineSkeletons(vrm.scene);
    VRMUtils.rotateVRM0(vrm);
    // A skinned mesh's bounds are those of the T.
    vrm.scene.traverse((part) => (part.frustumCulled = false));
    this.#turn("leftUpperArm", 0, 0, -ARM_DROP);
    this.#turn("rightUpperArm", 0, 0, ARM_DROP);
    vrm.humanoid.update();
    vrm.scene.updateMatrixWorld(true);
    vrm.springBoneManager?.reset();
  }

  #findAbilities() {
    const has = (name) => this.#expressions.has(name);
    const opens = VOWELS.some(has) || this.#bone("jaw");
    return {
      mouth: VOWELS.every(has) ? "vowels" : opens ? "axes" : "none",
      expressions: [...this.#expressions.keys()].filter((name) => !NOT_EMOTIONS.test(name)),
      blink: this.#blinkNames().some(has),
      gaze: Boolean(this.#vrm.lookAt && (has("lookleft") || this.#bone("leftEye"))),
    };
  }

  #blinkNames() {
    return this.#expressions.has("blink") ? ["blink"] : ["blinkleft", "blinkright"];
  }

  /** With whichever vowels there are, or else the jaw. */
  #openMouth({ open, round }) {
    const firstOf = (names) => names.find((name) => this.#expressions.has(name));
    const wide = firstOf(["aa", "ee", "oh", "ih", "ou"]);
    if (!wide) {
      this.#turn("jaw", 0.3 * open, 0, 0);
      return;
    }
    this.#express(wide, open * (1 - round));
    this.#express(firstOf(["oh", "ou"]) ?? wide, open * round);
  }

  #express(name, weight) {
    const expression = this.#expressions.get(name) ?? this.#expressions.get(RENAMED.get(name));
    if (expression) expression.weight = Math.min(1, expression.weight + weight);
  }

  #bone(name) {
    return this.#vrm.humanoid.getNormalizedBoneNode(name);
  }

  #turn(name, x, y, z) {
    this.#bone(name)?.rotation.set(this.#facing * x, y, this.#facing * z);
  }
}
