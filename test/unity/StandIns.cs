// As much of Unity and of its connector as the component touches. They only note what is done to them.
using System; using System.Linq; using System.Collections.Generic;
namespace UnityEngine {
public class SerializeField:Attribute{} public class TooltipAttribute:Attribute{public TooltipAttribute(string s){}}
public class DisallowMultipleComponent:Attribute{} public class RequireComponent:Attribute{public RequireComponent(Type t){}}
public class RuntimeInitializeOnLoadMethodAttribute:Attribute{}
public struct Vector3{public float x,y,z; public Vector3(float a,float b,float c){x=a;y=b;z=c;}}
public struct Quaternion{public float x,y,z,w; public Quaternion(float a,float b,float c,float d){x=a;y=b;z=c;w=d;}}
public class Object{ public string name; public static T FindObjectOfType<T>(){return default(T);} public static T Instantiate<T>(T t){return t;} }
public class Scene{public string name;}
public class GameObject:Object{ public Scene scene; public List<Component> parts=new List<Component>(); public Transform transform; public GameObject(string n){name=n;transform=AddComponent<Transform>();} public T AddComponent<T>() where T:Component,new(){var c=new T{gameObject=this,name=name};parts.Add(c);return c;} public T GetComponent<T>(){return parts.OfType<T>().FirstOrDefault();} }
public class Component:Object{ public GameObject gameObject; public Transform transform=>gameObject.transform; public bool TryGetComponent<T>(out T t){t=gameObject.GetComponent<T>();return t!=null;} public T[] GetComponents<T>()=>gameObject.parts.OfType<T>().ToArray(); public T[] GetComponentsInChildren<T>()=>GetComponents<T>().Concat(transform.kids.SelectMany(k=>k.GetComponentsInChildren<T>())).ToArray(); }
public class Transform:Component{ public Transform parent; public List<Transform> kids=new List<Transform>(); public Vector3 position; public Quaternion rotation=new Quaternion(0,0,0,1); public Vector3 TransformPoint(Vector3 p)=>new Vector3(p.x+position.x,p.y+position.y,p.z+position.z); public void SetPositionAndRotation(Vector3 p,Quaternion q){position=p;rotation=q;} }
public class Behaviour:Component{public bool enabled=true;} public class MonoBehaviour:Behaviour{}
public enum ArticulationJointType{FixedJoint,PrismaticJoint,RevoluteJoint,SphericalJoint} public enum ArticulationDofLock{LockedMotion,LimitedMotion,FreeMotion} public enum ArticulationDriveType{Force,Acceleration,Target,Velocity}
public struct ArticulationDrive{public float lowerLimit,upperLimit,stiffness,damping,forceLimit,target,targetVelocity; public ArticulationDriveType driveType;}
public class ArticulationBody:Behaviour{ public bool immovable,useGravity,automaticCenterOfMass=true,automaticInertiaTensor=true,matchAnchors=true; public float mass,linearDamping,angularDamping,jointFriction; public Vector3 centerOfMass,inertiaTensor,anchorPosition,parentAnchorPosition; public Quaternion inertiaTensorRotation,anchorRotation=new Quaternion(0,0,0,1),parentAnchorRotation; public ArticulationJointType jointType; public ArticulationDofLock linearLockX,linearLockY,linearLockZ,twistLock,swingYLock,swingZLock; public ArticulationDrive xDrive,yDrive,zDrive; }
public static class Mathf{public static int Max(int a,int b)=>Math.Max(a,b); public static float Min(float a,float b)=>Math.Min(a,b);}
public static class Debug{ public static void LogWarning(object o,Object c=null){} public static void LogError(object o){} } }
namespace RosMessageTypes.Sensor { public class JointStateMsg { public string[] name; public double[] position, velocity, effort; } }
namespace RosMessageTypes.Std { public class TriggerRequest {} public class TriggerResponse { public bool success; public string message; } }
namespace RosMessageTypes.Tf2 {
  public class Numbers { public double x, y, z, w; }
  public class TransformMsg { public Numbers translation, rotation; }
  public class TransformStampedMsg { public string child_frame_id; public TransformMsg transform; }
  public class TFMessageMsg { public TransformStampedMsg[] transforms; } }
namespace Unity.Robotics.ROSTCPConnector { public class ROSConnection {
  static readonly ROSConnection one = new ROSConnection(); public static ROSConnection GetOrCreateInstance() => one;
  public bool HasConnectionError;
  public Dictionary<string, object> Sent = new Dictionary<string, object>(), Subscribers = new Dictionary<string, object>();
  public void Subscribe<T>(string topic, Action<T> take) => Subscribers[topic] = take;
  public void Publish(string topic, object message) => Sent[topic] = message;
  public void RegisterPublisher<T>(string topic) {} public void RegisterRosService<A, B>(string name) {}
  public void SendServiceMessage<T>(string name, object request, Action<T> take) {} } }
