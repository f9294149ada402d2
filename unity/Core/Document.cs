using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Reflection;
using Newtonsoft.Json;
using Newtonsoft.Json.Converters;
using Newtonsoft.Json.Serialization;

namespace ArticulatedSim.Core
{
    /// <summary>A Unity JSON file in its plain form: a flat list of bodies, with keys as in the API.</summary>
    public sealed class Document
    {
        const string Format = "unity-articulation";
        const int Version = 2;
        const string Cure = "To rewrite it in the plain form, run: articulated-sim convert IN OUT.unity.json";

        static readonly JsonSerializerSettings Settings = new JsonSerializerSettings
        {
            ContractResolver = new FieldsOnly(),
            Converters = { new EnumNames(), new ComponentsConverter() },
            DateParseHandling = DateParseHandling.None,
            Formatting = Formatting.Indented,
            MissingMemberHandling = MissingMemberHandling.Error,
            NullValueHandling = NullValueHandling.Ignore,
        };

        [JsonProperty("$schema")] public string schema;
        public string format = Format;
        public int version = Version;
        public string name;
        public Vector3 gravity = new Vector3(0, -9.81f, 0);
        public List<BodyRecord> bodies = new List<BodyRecord>();

        /// <exception cref="InvalidDataException">With the fault and its cure.</exception>
        public static Document Parse(string json)
        {
            Document document;
            try
            {
                document = JsonConvert.DeserializeObject<Document>(json, Settings);
            }
            catch (JsonException error)
            {
                throw new InvalidDataException($"{error.Message} {Cure}");
            }
            if (document?.format != Format || document.bodies.Count == 0)
                throw new InvalidDataException($"It is not Unity JSON with a list of bodies. {Cure}");
            if (document.version > Version)
                throw new InvalidDataException($"It has version {document.version}. Upgrade this package.");
            document.ParentsFirst();
            return document;
        }

        public string ToJson() => JsonConvert.SerializeObject(this, Settings) + "\n";

        /// <summary>The bodies in an order in which they can be made.</summary>
        public List<BodyRecord> ParentsFirst()
        {
            var names = new HashSet<string>();
            foreach (var body in bodies)
            {
                if (string.IsNullOrEmpty(body?.name) || !names.Add(body.name))
                    throw new InvalidDataException($"The body name '{body?.name}' is empty or repeated. Change it.");
            }
            var children = bodies.ToLookup(body => body.parent);
            var ordered = bodies.Where(body => body.IsRoot).ToList();
            for (var index = 0; index < ordered.Count; index++)
                ordered.AddRange(children[ordered[index].name]);
            var lost = bodies.Except(ordered).FirstOrDefault();
            if (lost != null)
                throw new InvalidDataException($"The parent '{lost.parent}' of '{lost.name}' leads to no root. Correct it.");
            return ordered;
        }

        sealed class EnumNames : StringEnumConverter
        {
            // A capsule's direction is a number in Unity's API. Its letter is read all the same.
            public override bool CanConvert(System.Type type) => type != typeof(Direction?) && type != typeof(Direction) && base.CanConvert(type);
        }

        sealed class FieldsOnly : DefaultContractResolver
        {
            protected override List<MemberInfo> GetSerializableMembers(System.Type type) =>
                type.GetFields(BindingFlags.Public | BindingFlags.Instance).ToList<MemberInfo>();
        }
    }
}
