// Written by `reconcilium generate`. Do not edit.
import type { Metadata } from "reconcilium/plugin";

// prettier-ignore
export type ConfigMap = { apiVersion: "v1"; kind: "ConfigMap"; metadata: Metadata; binaryData?: Record<string, string>; data?: Record<string, string>; immutable?: boolean; };

// prettier-ignore
export type Quantity = string | number;

// prettier-ignore
export type LimitRangeItem = { default?: Record<string, Quantity>; defaultRequest?: Record<string, Quantity>; max?: Record<string, Quantity>; maxLimitRequestRatio?: Record<string, Quantity>; min?: Record<string, Quantity>; type: string; };

// prettier-ignore
export type LimitRangeSpec = { limits: LimitRangeItem[]; };

// prettier-ignore
export type LimitRange = { apiVersion: "v1"; kind: "LimitRange"; metadata: Metadata; spec?: LimitRangeSpec; };

// prettier-ignore
export type NamespaceSpec = { finalizers?: string[]; };

// prettier-ignore
export type Time = string;

// prettier-ignore
export type NamespaceCondition = { lastTransitionTime?: Time; message?: string; reason?: string; status: string; type: string; };

// prettier-ignore
export type NamespaceStatus = { conditions?: NamespaceCondition[]; phase?: "Active" | "Terminating"; };

// prettier-ignore
export type Namespace = { apiVersion: "v1"; kind: "Namespace"; metadata: Metadata; spec?: NamespaceSpec; status?: NamespaceStatus; };

// prettier-ignore
export type ConfigMapNodeConfigSource = { kubeletConfigKey: string; name: string; namespace: string; resourceVersion?: string; uid?: string; };

// prettier-ignore
export type NodeConfigSource = { configMap?: ConfigMapNodeConfigSource; };

// prettier-ignore
export type Taint = { effect: "NoExecute" | "NoSchedule" | "PreferNoSchedule"; key: string; timeAdded?: Time; value?: string; };

// prettier-ignore
export type NodeSpec = { configSource?: NodeConfigSource; externalID?: string; podCIDR?: string; podCIDRs?: string[]; providerID?: string; taints?: Taint[]; unschedulable?: boolean; };

// prettier-ignore
export type NodeAddress = { address: string; type: string; };

// prettier-ignore
export type NodeCondition = { lastHeartbeatTime?: Time; lastTransitionTime?: Time; message?: string; reason?: string; status: string; type: string; };

// prettier-ignore
export type NodeConfigStatus = { active?: NodeConfigSource; assigned?: NodeConfigSource; error?: string; lastKnownGood?: NodeConfigSource; };

// prettier-ignore
export type DaemonEndpoint = { Port: number; };

// prettier-ignore
export type NodeDaemonEndpoints = { kubeletEndpoint?: DaemonEndpoint; };

// prettier-ignore
export type NodeFeatures = { supplementalGroupsPolicy?: boolean; };

// prettier-ignore
export type ContainerImage = { names?: string[]; sizeBytes?: number; };

// prettier-ignore
export type NodeSwapStatus = { capacity?: number; };

// prettier-ignore
export type NodeSystemInfo = { architecture: string; bootID: string; containerRuntimeVersion: string; kernelVersion: string; kubeProxyVersion: string; kubeletVersion: string; machineID: string; operatingSystem: string; osImage: string; swap?: NodeSwapStatus; systemUUID: string; };

// prettier-ignore
export type NodeRuntimeHandlerFeatures = { recursiveReadOnlyMounts?: boolean; userNamespaces?: boolean; };

// prettier-ignore
export type NodeRuntimeHandler = { features?: NodeRuntimeHandlerFeatures; name?: string; };

// prettier-ignore
export type AttachedVolume = { devicePath: string; name: string; };

// prettier-ignore
export type NodeStatus = { addresses?: NodeAddress[]; allocatable?: Record<string, Quantity>; capacity?: Record<string, Quantity>; conditions?: NodeCondition[]; config?: NodeConfigStatus; daemonEndpoints?: NodeDaemonEndpoints; features?: NodeFeatures; images?: ContainerImage[]; nodeInfo?: NodeSystemInfo; phase?: "Pending" | "Running" | "Terminated"; runtimeHandlers?: NodeRuntimeHandler[]; volumesAttached?: AttachedVolume[]; volumesInUse?: string[]; };

// prettier-ignore
export type Node = { apiVersion: "v1"; kind: "Node"; metadata: Metadata; spec?: NodeSpec; status?: NodeStatus; };

// prettier-ignore
export type AWSElasticBlockStoreVolumeSource = { fsType?: string; partition?: number; readOnly?: boolean; volumeID: string; };

// prettier-ignore
export type AzureDiskVolumeSource = { cachingMode?: "None" | "ReadOnly" | "ReadWrite"; diskName: string; diskURI: string; fsType?: string; kind?: "Dedicated" | "Managed" | "Shared"; readOnly?: boolean; };

// prettier-ignore
export type AzureFilePersistentVolumeSource = { readOnly?: boolean; secretName: string; secretNamespace?: string; shareName: string; };

// prettier-ignore
export type SecretReference = { name?: string; namespace?: string; };

// prettier-ignore
export type CephFSPersistentVolumeSource = { monitors: string[]; path?: string; readOnly?: boolean; secretFile?: string; secretRef?: SecretReference; user?: string; };

// prettier-ignore
export type CinderPersistentVolumeSource = { fsType?: string; readOnly?: boolean; secretRef?: SecretReference; volumeID: string; };

// prettier-ignore
export type ObjectReference = { apiVersion?: string; fieldPath?: string; kind?: string; name?: string; namespace?: string; resourceVersion?: string; uid?: string; };

// prettier-ignore
export type CSIPersistentVolumeSource = { controllerExpandSecretRef?: SecretReference; controllerPublishSecretRef?: SecretReference; driver: string; fsType?: string; nodeExpandSecretRef?: SecretReference; nodePublishSecretRef?: SecretReference; nodeStageSecretRef?: SecretReference; readOnly?: boolean; volumeAttributes?: Record<string, string>; volumeHandle: string; };

// prettier-ignore
export type FCVolumeSource = { fsType?: string; lun?: number; readOnly?: boolean; targetWWNs?: string[]; wwids?: string[]; };

// prettier-ignore
export type FlexPersistentVolumeSource = { driver: string; fsType?: string; options?: Record<string, string>; readOnly?: boolean; secretRef?: SecretReference; };

// prettier-ignore
export type FlockerVolumeSource = { datasetName?: string; datasetUUID?: string; };

// prettier-ignore
export type GCEPersistentDiskVolumeSource = { fsType?: string; partition?: number; pdName: string; readOnly?: boolean; };

// prettier-ignore
export type GlusterfsPersistentVolumeSource = { endpoints: string; endpointsNamespace?: string; path: string; readOnly?: boolean; };

// prettier-ignore
export type HostPathVolumeSource = { path: string; type?: "" | "BlockDevice" | "CharDevice" | "Directory" | "DirectoryOrCreate" | "File" | "FileOrCreate" | "Socket"; };

// prettier-ignore
export type ISCSIPersistentVolumeSource = { chapAuthDiscovery?: boolean; chapAuthSession?: boolean; fsType?: string; initiatorName?: string; iqn: string; iscsiInterface?: string; lun: number; portals?: string[]; readOnly?: boolean; secretRef?: SecretReference; targetPortal: string; };

// prettier-ignore
export type LocalVolumeSource = { fsType?: string; path: string; };

// prettier-ignore
export type NFSVolumeSource = { path: string; readOnly?: boolean; server: string; };

// prettier-ignore
export type NodeSelectorRequirement = { key: string; operator: "DoesNotExist" | "Exists" | "Gt" | "In" | "Lt" | "NotIn"; values?: string[]; };

// prettier-ignore
export type NodeSelectorTerm = { matchExpressions?: NodeSelectorRequirement[]; matchFields?: NodeSelectorRequirement[]; };

// prettier-ignore
export type NodeSelector = { nodeSelectorTerms: NodeSelectorTerm[]; };

// prettier-ignore
export type VolumeNodeAffinity = { required?: NodeSelector; };

// prettier-ignore
export type PhotonPersistentDiskVolumeSource = { fsType?: string; pdID: string; };

// prettier-ignore
export type PortworxVolumeSource = { fsType?: string; readOnly?: boolean; volumeID: string; };

// prettier-ignore
export type QuobyteVolumeSource = { group?: string; readOnly?: boolean; registry: string; tenant?: string; user?: string; volume: string; };

// prettier-ignore
export type RBDPersistentVolumeSource = { fsType?: string; image: string; keyring?: string; monitors: string[]; pool?: string; readOnly?: boolean; secretRef?: SecretReference; user?: string; };

// prettier-ignore
export type ScaleIOPersistentVolumeSource = { fsType?: string; gateway: string; protectionDomain?: string; readOnly?: boolean; secretRef: SecretReference; sslEnabled?: boolean; storageMode?: string; storagePool?: string; system: string; volumeName?: string; };

// prettier-ignore
export type StorageOSPersistentVolumeSource = { fsType?: string; readOnly?: boolean; secretRef?: ObjectReference; volumeName?: string; volumeNamespace?: string; };

// prettier-ignore
export type VsphereVirtualDiskVolumeSource = { fsType?: string; storagePolicyID?: string; storagePolicyName?: string; volumePath: string; };

// prettier-ignore
export type PersistentVolumeSpec = { accessModes?: Array<"ReadOnlyMany" | "ReadWriteMany" | "ReadWriteOnce" | "ReadWriteOncePod">; awsElasticBlockStore?: AWSElasticBlockStoreVolumeSource; azureDisk?: AzureDiskVolumeSource; azureFile?: AzureFilePersistentVolumeSource; capacity?: Record<string, Quantity>; cephfs?: CephFSPersistentVolumeSource; cinder?: CinderPersistentVolumeSource; claimRef?: ObjectReference; csi?: CSIPersistentVolumeSource; fc?: FCVolumeSource; flexVolume?: FlexPersistentVolumeSource; flocker?: FlockerVolumeSource; gcePersistentDisk?: GCEPersistentDiskVolumeSource; glusterfs?: GlusterfsPersistentVolumeSource; hostPath?: HostPathVolumeSource; iscsi?: ISCSIPersistentVolumeSource; local?: LocalVolumeSource; mountOptions?: string[]; nfs?: NFSVolumeSource; nodeAffinity?: VolumeNodeAffinity; persistentVolumeReclaimPolicy?: "Delete" | "Recycle" | "Retain"; photonPersistentDisk?: PhotonPersistentDiskVolumeSource; portworxVolume?: PortworxVolumeSource; quobyte?: QuobyteVolumeSource; rbd?: RBDPersistentVolumeSource; scaleIO?: ScaleIOPersistentVolumeSource; storageClassName?: string; storageos?: StorageOSPersistentVolumeSource; volumeAttributesClassName?: string; volumeMode?: "Block" | "Filesystem"; vsphereVolume?: VsphereVirtualDiskVolumeSource; };

// prettier-ignore
export type PersistentVolumeStatus = { lastPhaseTransitionTime?: Time; message?: string; phase?: "Available" | "Bound" | "Failed" | "Pending" | "Released"; reason?: string; };

// prettier-ignore
export type PersistentVolume = { apiVersion: "v1"; kind: "PersistentVolume"; metadata: Metadata; spec?: PersistentVolumeSpec; status?: PersistentVolumeStatus; };

// prettier-ignore
export type TypedLocalObjectReference = { apiGroup?: string; kind: string; name: string; };

// prettier-ignore
export type TypedObjectReference = { apiGroup?: string; kind: string; name: string; namespace?: string; };

// prettier-ignore
export type VolumeResourceRequirements = { limits?: Record<string, Quantity>; requests?: Record<string, Quantity>; };

// prettier-ignore
export type LabelSelectorRequirement = { key: string; operator: string; values?: string[]; };

// prettier-ignore
export type LabelSelector = { matchExpressions?: LabelSelectorRequirement[]; matchLabels?: Record<string, string>; };

// prettier-ignore
export type PersistentVolumeClaimSpec = { accessModes?: Array<"ReadOnlyMany" | "ReadWriteMany" | "ReadWriteOnce" | "ReadWriteOncePod">; dataSource?: TypedLocalObjectReference; dataSourceRef?: TypedObjectReference; resources?: VolumeResourceRequirements; selector?: LabelSelector; storageClassName?: string; volumeAttributesClassName?: string; volumeMode?: "Block" | "Filesystem"; volumeName?: string; };

// prettier-ignore
export type PersistentVolumeClaimCondition = { lastProbeTime?: Time; lastTransitionTime?: Time; message?: string; reason?: string; status: string; type: string; };

// prettier-ignore
export type ModifyVolumeStatus = { status: "InProgress" | "Infeasible" | "Pending"; targetVolumeAttributesClassName?: string; };

// prettier-ignore
export type PersistentVolumeClaimStatus = { accessModes?: Array<"ReadOnlyMany" | "ReadWriteMany" | "ReadWriteOnce" | "ReadWriteOncePod">; allocatedResourceStatuses?: Record<string, "ControllerResizeInProgress" | "ControllerResizeInfeasible" | "NodeResizeInProgress" | "NodeResizeInfeasible" | "NodeResizePending">; allocatedResources?: Record<string, Quantity>; capacity?: Record<string, Quantity>; conditions?: PersistentVolumeClaimCondition[]; currentVolumeAttributesClassName?: string; modifyVolumeStatus?: ModifyVolumeStatus; phase?: "Bound" | "Lost" | "Pending"; };

// prettier-ignore
export type PersistentVolumeClaim = { apiVersion: "v1"; kind: "PersistentVolumeClaim"; metadata: Metadata; spec?: PersistentVolumeClaimSpec; status?: PersistentVolumeClaimStatus; };

// prettier-ignore
export type PreferredSchedulingTerm = { preference: NodeSelectorTerm; weight: number; };

// prettier-ignore
export type NodeAffinity = { preferredDuringSchedulingIgnoredDuringExecution?: PreferredSchedulingTerm[]; requiredDuringSchedulingIgnoredDuringExecution?: NodeSelector; };

// prettier-ignore
export type PodAffinityTerm = { labelSelector?: LabelSelector; matchLabelKeys?: string[]; mismatchLabelKeys?: string[]; namespaceSelector?: LabelSelector; namespaces?: string[]; topologyKey: string; };

// prettier-ignore
export type WeightedPodAffinityTerm = { podAffinityTerm: PodAffinityTerm; weight: number; };

// prettier-ignore
export type PodAffinity = { preferredDuringSchedulingIgnoredDuringExecution?: WeightedPodAffinityTerm[]; requiredDuringSchedulingIgnoredDuringExecution?: PodAffinityTerm[]; };

// prettier-ignore
export type PodAntiAffinity = { preferredDuringSchedulingIgnoredDuringExecution?: WeightedPodAffinityTerm[]; requiredDuringSchedulingIgnoredDuringExecution?: PodAffinityTerm[]; };

// prettier-ignore
export type Affinity = { nodeAffinity?: NodeAffinity; podAffinity?: PodAffinity; podAntiAffinity?: PodAntiAffinity; };

// prettier-ignore
export type ConfigMapKeySelector = { key: string; name?: string; optional?: boolean; };

// prettier-ignore
export type ObjectFieldSelector = { apiVersion?: string; fieldPath: string; };

// prettier-ignore
export type FileKeySelector = { key: string; optional?: boolean; path: string; volumeName: string; };

// prettier-ignore
export type ResourceFieldSelector = { containerName?: string; divisor?: Quantity; resource: string; };

// prettier-ignore
export type SecretKeySelector = { key: string; name?: string; optional?: boolean; };

// prettier-ignore
export type EnvVarSource = { configMapKeyRef?: ConfigMapKeySelector; fieldRef?: ObjectFieldSelector; fileKeyRef?: FileKeySelector; resourceFieldRef?: ResourceFieldSelector; secretKeyRef?: SecretKeySelector; };

// prettier-ignore
export type EnvVar = { name: string; value?: string; valueFrom?: EnvVarSource; };

// prettier-ignore
export type ConfigMapEnvSource = { name?: string; optional?: boolean; };

// prettier-ignore
export type SecretEnvSource = { name?: string; optional?: boolean; };

// prettier-ignore
export type EnvFromSource = { configMapRef?: ConfigMapEnvSource; prefix?: string; secretRef?: SecretEnvSource; };

// prettier-ignore
export type ExecAction = { command?: string[]; };

// prettier-ignore
export type HTTPHeader = { name: string; value: string; };

// prettier-ignore
export type IntOrString = string | number;

// prettier-ignore
export type HTTPGetAction = { host?: string; httpHeaders?: HTTPHeader[]; path?: string; port: IntOrString; scheme?: "HTTP" | "HTTPS"; };

// prettier-ignore
export type SleepAction = { seconds: number; };

// prettier-ignore
export type TCPSocketAction = { host?: string; port: IntOrString; };

// prettier-ignore
export type LifecycleHandler = { exec?: ExecAction; httpGet?: HTTPGetAction; sleep?: SleepAction; tcpSocket?: TCPSocketAction; };

// prettier-ignore
export type Lifecycle = { postStart?: LifecycleHandler; preStop?: LifecycleHandler; stopSignal?: "SIGABRT" | "SIGALRM" | "SIGBUS" | "SIGCHLD" | "SIGCLD" | "SIGCONT" | "SIGFPE" | "SIGHUP" | "SIGILL" | "SIGINT" | "SIGIO" | "SIGIOT" | "SIGKILL" | "SIGPIPE" | "SIGPOLL" | "SIGPROF" | "SIGPWR" | "SIGQUIT" | "SIGRTMAX" | "SIGRTMAX-1" | "SIGRTMAX-10" | "SIGRTMAX-11" | "SIGRTMAX-12" | "SIGRTMAX-13" | "SIGRTMAX-14" | "SIGRTMAX-2" | "SIGRTMAX-3" | "SIGRTMAX-4" | "SIGRTMAX-5" | "SIGRTMAX-6" | "SIGRTMAX-7" | "SIGRTMAX-8" | "SIGRTMAX-9" | "SIGRTMIN" | "SIGRTMIN+1" | "SIGRTMIN+10" | "SIGRTMIN+11" | "SIGRTMIN+12" | "SIGRTMIN+13" | "SIGRTMIN+14" | "SIGRTMIN+15" | "SIGRTMIN+2" | "SIGRTMIN+3" | "SIGRTMIN+4" | "SIGRTMIN+5" | "SIGRTMIN+6" | "SIGRTMIN+7" | "SIGRTMIN+8" | "SIGRTMIN+9" | "SIGSEGV" | "SIGSTKFLT" | "SIGSTOP" | "SIGSYS" | "SIGTERM" | "SIGTRAP" | "SIGTSTP" | "SIGTTIN" | "SIGTTOU" | "SIGURG" | "SIGUSR1" | "SIGUSR2" | "SIGVTALRM" | "SIGWINCH" | "SIGXCPU" | "SIGXFSZ"; };

// prettier-ignore
export type GRPCAction = { port: number; service?: string; };

// prettier-ignore
export type Probe = { exec?: ExecAction; failureThreshold?: number; grpc?: GRPCAction; httpGet?: HTTPGetAction; initialDelaySeconds?: number; periodSeconds?: number; successThreshold?: number; tcpSocket?: TCPSocketAction; terminationGracePeriodSeconds?: number; timeoutSeconds?: number; };

// prettier-ignore
export type ContainerPort = { containerPort: number; hostIP?: string; hostPort?: number; name?: string; protocol?: "SCTP" | "TCP" | "UDP"; };

// prettier-ignore
export type ContainerResizePolicy = { resourceName: string; restartPolicy: string; };

// prettier-ignore
export type ResourceClaim = { name: string; request?: string; };

// prettier-ignore
export type ResourceRequirements = { claims?: ResourceClaim[]; limits?: Record<string, Quantity>; requests?: Record<string, Quantity>; };

// prettier-ignore
export type ContainerRestartRuleOnExitCodes = { operator: string; values?: number[]; };

// prettier-ignore
export type ContainerRestartRule = { action: string; exitCodes?: ContainerRestartRuleOnExitCodes; };

// prettier-ignore
export type AppArmorProfile = { localhostProfile?: string; type: "Localhost" | "RuntimeDefault" | "Unconfined"; };

// prettier-ignore
export type Capabilities = { add?: string[]; drop?: string[]; };

// prettier-ignore
export type SELinuxOptions = { level?: string; role?: string; type?: string; user?: string; };

// prettier-ignore
export type SeccompProfile = { localhostProfile?: string; type: "Localhost" | "RuntimeDefault" | "Unconfined"; };

// prettier-ignore
export type WindowsSecurityContextOptions = { gmsaCredentialSpec?: string; gmsaCredentialSpecName?: string; hostProcess?: boolean; runAsUserName?: string; };

// prettier-ignore
export type SecurityContext = { allowPrivilegeEscalation?: boolean; appArmorProfile?: AppArmorProfile; capabilities?: Capabilities; privileged?: boolean; procMount?: "Default" | "Unmasked"; readOnlyRootFilesystem?: boolean; runAsGroup?: number; runAsNonRoot?: boolean; runAsUser?: number; seLinuxOptions?: SELinuxOptions; seccompProfile?: SeccompProfile; windowsOptions?: WindowsSecurityContextOptions; };

// prettier-ignore
export type VolumeDevice = { devicePath: string; name: string; };

// prettier-ignore
export type VolumeMount = { mountPath: string; mountPropagation?: "Bidirectional" | "HostToContainer" | "None"; name: string; readOnly?: boolean; recursiveReadOnly?: string; subPath?: string; subPathExpr?: string; };

// prettier-ignore
export type Container = { args?: string[]; command?: string[]; env?: EnvVar[]; envFrom?: EnvFromSource[]; image?: string; imagePullPolicy?: "Always" | "IfNotPresent" | "Never"; lifecycle?: Lifecycle; livenessProbe?: Probe; name: string; ports?: ContainerPort[]; readinessProbe?: Probe; resizePolicy?: ContainerResizePolicy[]; resources?: ResourceRequirements; restartPolicy?: string; restartPolicyRules?: ContainerRestartRule[]; securityContext?: SecurityContext; startupProbe?: Probe; stdin?: boolean; stdinOnce?: boolean; terminationMessagePath?: string; terminationMessagePolicy?: "FallbackToLogsOnError" | "File"; tty?: boolean; volumeDevices?: VolumeDevice[]; volumeMounts?: VolumeMount[]; workingDir?: string; };

// prettier-ignore
export type PodDNSConfigOption = { name?: string; value?: string; };

// prettier-ignore
export type PodDNSConfig = { nameservers?: string[]; options?: PodDNSConfigOption[]; searches?: string[]; };

// prettier-ignore
export type EphemeralContainer = { args?: string[]; command?: string[]; env?: EnvVar[]; envFrom?: EnvFromSource[]; image?: string; imagePullPolicy?: "Always" | "IfNotPresent" | "Never"; lifecycle?: Lifecycle; livenessProbe?: Probe; name: string; ports?: ContainerPort[]; readinessProbe?: Probe; resizePolicy?: ContainerResizePolicy[]; resources?: ResourceRequirements; restartPolicy?: string; restartPolicyRules?: ContainerRestartRule[]; securityContext?: SecurityContext; startupProbe?: Probe; stdin?: boolean; stdinOnce?: boolean; targetContainerName?: string; terminationMessagePath?: string; terminationMessagePolicy?: "FallbackToLogsOnError" | "File"; tty?: boolean; volumeDevices?: VolumeDevice[]; volumeMounts?: VolumeMount[]; workingDir?: string; };

// prettier-ignore
export type HostAlias = { hostnames?: string[]; ip: string; };

// prettier-ignore
export type LocalObjectReference = { name?: string; };

// prettier-ignore
export type PodOS = { name: string; };

// prettier-ignore
export type PodReadinessGate = { conditionType: string; };

// prettier-ignore
export type PodResourceClaim = { name: string; resourceClaimName?: string; resourceClaimTemplateName?: string; };

// prettier-ignore
export type PodSchedulingGate = { name: string; };

// prettier-ignore
export type Sysctl = { name: string; value: string; };

// prettier-ignore
export type PodSecurityContext = { appArmorProfile?: AppArmorProfile; fsGroup?: number; fsGroupChangePolicy?: "Always" | "OnRootMismatch"; runAsGroup?: number; runAsNonRoot?: boolean; runAsUser?: number; seLinuxChangePolicy?: string; seLinuxOptions?: SELinuxOptions; seccompProfile?: SeccompProfile; supplementalGroups?: number[]; supplementalGroupsPolicy?: "Merge" | "Strict"; sysctls?: Sysctl[]; windowsOptions?: WindowsSecurityContextOptions; };

// prettier-ignore
export type Toleration = { effect?: "NoExecute" | "NoSchedule" | "PreferNoSchedule"; key?: string; operator?: "Equal" | "Exists"; tolerationSeconds?: number; value?: string; };

// prettier-ignore
export type TopologySpreadConstraint = { labelSelector?: LabelSelector; matchLabelKeys?: string[]; maxSkew: number; minDomains?: number; nodeAffinityPolicy?: "Honor" | "Ignore"; nodeTaintsPolicy?: "Honor" | "Ignore"; topologyKey: string; whenUnsatisfiable: "DoNotSchedule" | "ScheduleAnyway"; };

// prettier-ignore
export type AzureFileVolumeSource = { readOnly?: boolean; secretName: string; shareName: string; };

// prettier-ignore
export type CephFSVolumeSource = { monitors: string[]; path?: string; readOnly?: boolean; secretFile?: string; secretRef?: LocalObjectReference; user?: string; };

// prettier-ignore
export type CinderVolumeSource = { fsType?: string; readOnly?: boolean; secretRef?: LocalObjectReference; volumeID: string; };

// prettier-ignore
export type KeyToPath = { key: string; mode?: number; path: string; };

// prettier-ignore
export type ConfigMapVolumeSource = { defaultMode?: number; items?: KeyToPath[]; name?: string; optional?: boolean; };

// prettier-ignore
export type CSIVolumeSource = { driver: string; fsType?: string; nodePublishSecretRef?: LocalObjectReference; readOnly?: boolean; volumeAttributes?: Record<string, string>; };

// prettier-ignore
export type DownwardAPIVolumeFile = { fieldRef?: ObjectFieldSelector; mode?: number; path: string; resourceFieldRef?: ResourceFieldSelector; };

// prettier-ignore
export type DownwardAPIVolumeSource = { defaultMode?: number; items?: DownwardAPIVolumeFile[]; };

// prettier-ignore
export type EmptyDirVolumeSource = { medium?: string; sizeLimit?: Quantity; };

// prettier-ignore
export type FieldsV1 = Record<string, unknown>;

// prettier-ignore
export type ManagedFieldsEntry = { apiVersion?: string; fieldsType?: string; fieldsV1?: FieldsV1; manager?: string; operation?: string; subresource?: string; time?: Time; };

// prettier-ignore
export type OwnerReference = { apiVersion: string; blockOwnerDeletion?: boolean; controller?: boolean; kind: string; name: string; uid: string; };

// prettier-ignore
export type ObjectMeta = { annotations?: Record<string, string>; creationTimestamp?: Time; deletionGracePeriodSeconds?: number; deletionTimestamp?: Time; finalizers?: string[]; generateName?: string; generation?: number; labels?: Record<string, string>; managedFields?: ManagedFieldsEntry[]; name?: string; namespace?: string; ownerReferences?: OwnerReference[]; resourceVersion?: string; selfLink?: string; uid?: string; };

// prettier-ignore
export type PersistentVolumeClaimTemplate = { metadata?: ObjectMeta; spec: PersistentVolumeClaimSpec; };

// prettier-ignore
export type EphemeralVolumeSource = { volumeClaimTemplate?: PersistentVolumeClaimTemplate; };

// prettier-ignore
export type FlexVolumeSource = { driver: string; fsType?: string; options?: Record<string, string>; readOnly?: boolean; secretRef?: LocalObjectReference; };

// prettier-ignore
export type GitRepoVolumeSource = { directory?: string; repository: string; revision?: string; };

// prettier-ignore
export type GlusterfsVolumeSource = { endpoints: string; path: string; readOnly?: boolean; };

// prettier-ignore
export type ImageVolumeSource = { pullPolicy?: "Always" | "IfNotPresent" | "Never"; reference?: string; };

// prettier-ignore
export type ISCSIVolumeSource = { chapAuthDiscovery?: boolean; chapAuthSession?: boolean; fsType?: string; initiatorName?: string; iqn: string; iscsiInterface?: string; lun: number; portals?: string[]; readOnly?: boolean; secretRef?: LocalObjectReference; targetPortal: string; };

// prettier-ignore
export type PersistentVolumeClaimVolumeSource = { claimName: string; readOnly?: boolean; };

// prettier-ignore
export type ClusterTrustBundleProjection = { labelSelector?: LabelSelector; name?: string; optional?: boolean; path: string; signerName?: string; };

// prettier-ignore
export type ConfigMapProjection = { items?: KeyToPath[]; name?: string; optional?: boolean; };

// prettier-ignore
export type DownwardAPIProjection = { items?: DownwardAPIVolumeFile[]; };

// prettier-ignore
export type PodCertificateProjection = { certificateChainPath?: string; credentialBundlePath?: string; keyPath?: string; keyType: string; maxExpirationSeconds?: number; signerName: string; };

// prettier-ignore
export type SecretProjection = { items?: KeyToPath[]; name?: string; optional?: boolean; };

// prettier-ignore
export type ServiceAccountTokenProjection = { audience?: string; expirationSeconds?: number; path: string; };

// prettier-ignore
export type VolumeProjection = { clusterTrustBundle?: ClusterTrustBundleProjection; configMap?: ConfigMapProjection; downwardAPI?: DownwardAPIProjection; podCertificate?: PodCertificateProjection; secret?: SecretProjection; serviceAccountToken?: ServiceAccountTokenProjection; };

// prettier-ignore
export type ProjectedVolumeSource = { defaultMode?: number; sources?: VolumeProjection[]; };

// prettier-ignore
export type RBDVolumeSource = { fsType?: string; image: string; keyring?: string; monitors: string[]; pool?: string; readOnly?: boolean; secretRef?: LocalObjectReference; user?: string; };

// prettier-ignore
export type ScaleIOVolumeSource = { fsType?: string; gateway: string; protectionDomain?: string; readOnly?: boolean; secretRef: LocalObjectReference; sslEnabled?: boolean; storageMode?: string; storagePool?: string; system: string; volumeName?: string; };

// prettier-ignore
export type SecretVolumeSource = { defaultMode?: number; items?: KeyToPath[]; optional?: boolean; secretName?: string; };

// prettier-ignore
export type StorageOSVolumeSource = { fsType?: string; readOnly?: boolean; secretRef?: LocalObjectReference; volumeName?: string; volumeNamespace?: string; };

// prettier-ignore
export type Volume = { awsElasticBlockStore?: AWSElasticBlockStoreVolumeSource; azureDisk?: AzureDiskVolumeSource; azureFile?: AzureFileVolumeSource; cephfs?: CephFSVolumeSource; cinder?: CinderVolumeSource; configMap?: ConfigMapVolumeSource; csi?: CSIVolumeSource; downwardAPI?: DownwardAPIVolumeSource; emptyDir?: EmptyDirVolumeSource; ephemeral?: EphemeralVolumeSource; fc?: FCVolumeSource; flexVolume?: FlexVolumeSource; flocker?: FlockerVolumeSource; gcePersistentDisk?: GCEPersistentDiskVolumeSource; gitRepo?: GitRepoVolumeSource; glusterfs?: GlusterfsVolumeSource; hostPath?: HostPathVolumeSource; image?: ImageVolumeSource; iscsi?: ISCSIVolumeSource; name: string; nfs?: NFSVolumeSource; persistentVolumeClaim?: PersistentVolumeClaimVolumeSource; photonPersistentDisk?: PhotonPersistentDiskVolumeSource; portworxVolume?: PortworxVolumeSource; projected?: ProjectedVolumeSource; quobyte?: QuobyteVolumeSource; rbd?: RBDVolumeSource; scaleIO?: ScaleIOVolumeSource; secret?: SecretVolumeSource; storageos?: StorageOSVolumeSource; vsphereVolume?: VsphereVirtualDiskVolumeSource; };

// prettier-ignore
export type PodSpec = { activeDeadlineSeconds?: number; affinity?: Affinity; automountServiceAccountToken?: boolean; containers: Container[]; dnsConfig?: PodDNSConfig; dnsPolicy?: "ClusterFirst" | "ClusterFirstWithHostNet" | "Default" | "None"; enableServiceLinks?: boolean; ephemeralContainers?: EphemeralContainer[]; hostAliases?: HostAlias[]; hostIPC?: boolean; hostNetwork?: boolean; hostPID?: boolean; hostUsers?: boolean; hostname?: string; hostnameOverride?: string; imagePullSecrets?: LocalObjectReference[]; initContainers?: Container[]; nodeName?: string; nodeSelector?: Record<string, string>; os?: PodOS; overhead?: Record<string, Quantity>; preemptionPolicy?: "Never" | "PreemptLowerPriority"; priority?: number; priorityClassName?: string; readinessGates?: PodReadinessGate[]; resourceClaims?: PodResourceClaim[]; resources?: ResourceRequirements; restartPolicy?: "Always" | "Never" | "OnFailure"; runtimeClassName?: string; schedulerName?: string; schedulingGates?: PodSchedulingGate[]; securityContext?: PodSecurityContext; serviceAccount?: string; serviceAccountName?: string; setHostnameAsFQDN?: boolean; shareProcessNamespace?: boolean; subdomain?: string; terminationGracePeriodSeconds?: number; tolerations?: Toleration[]; topologySpreadConstraints?: TopologySpreadConstraint[]; volumes?: Volume[]; };

// prettier-ignore
export type PodCondition = { lastProbeTime?: Time; lastTransitionTime?: Time; message?: string; observedGeneration?: number; reason?: string; status: string; type: string; };

// prettier-ignore
export type ResourceHealth = { health?: string; resourceID: string; };

// prettier-ignore
export type ResourceStatus = { name: string; resources?: ResourceHealth[]; };

// prettier-ignore
export type ContainerStateRunning = { startedAt?: Time; };

// prettier-ignore
export type ContainerStateTerminated = { containerID?: string; exitCode: number; finishedAt?: Time; message?: string; reason?: string; signal?: number; startedAt?: Time; };

// prettier-ignore
export type ContainerStateWaiting = { message?: string; reason?: string; };

// prettier-ignore
export type ContainerState = { running?: ContainerStateRunning; terminated?: ContainerStateTerminated; waiting?: ContainerStateWaiting; };

// prettier-ignore
export type LinuxContainerUser = { gid: number; supplementalGroups?: number[]; uid: number; };

// prettier-ignore
export type ContainerUser = { linux?: LinuxContainerUser; };

// prettier-ignore
export type VolumeMountStatus = { mountPath: string; name: string; readOnly?: boolean; recursiveReadOnly?: string; };

// prettier-ignore
export type ContainerStatus = { allocatedResources?: Record<string, Quantity>; allocatedResourcesStatus?: ResourceStatus[]; containerID?: string; image: string; imageID: string; lastState?: ContainerState; name: string; ready: boolean; resources?: ResourceRequirements; restartCount: number; started?: boolean; state?: ContainerState; stopSignal?: "SIGABRT" | "SIGALRM" | "SIGBUS" | "SIGCHLD" | "SIGCLD" | "SIGCONT" | "SIGFPE" | "SIGHUP" | "SIGILL" | "SIGINT" | "SIGIO" | "SIGIOT" | "SIGKILL" | "SIGPIPE" | "SIGPOLL" | "SIGPROF" | "SIGPWR" | "SIGQUIT" | "SIGRTMAX" | "SIGRTMAX-1" | "SIGRTMAX-10" | "SIGRTMAX-11" | "SIGRTMAX-12" | "SIGRTMAX-13" | "SIGRTMAX-14" | "SIGRTMAX-2" | "SIGRTMAX-3" | "SIGRTMAX-4" | "SIGRTMAX-5" | "SIGRTMAX-6" | "SIGRTMAX-7" | "SIGRTMAX-8" | "SIGRTMAX-9" | "SIGRTMIN" | "SIGRTMIN+1" | "SIGRTMIN+10" | "SIGRTMIN+11" | "SIGRTMIN+12" | "SIGRTMIN+13" | "SIGRTMIN+14" | "SIGRTMIN+15" | "SIGRTMIN+2" | "SIGRTMIN+3" | "SIGRTMIN+4" | "SIGRTMIN+5" | "SIGRTMIN+6" | "SIGRTMIN+7" | "SIGRTMIN+8" | "SIGRTMIN+9" | "SIGSEGV" | "SIGSTKFLT" | "SIGSTOP" | "SIGSYS" | "SIGTERM" | "SIGTRAP" | "SIGTSTP" | "SIGTTIN" | "SIGTTOU" | "SIGURG" | "SIGUSR1" | "SIGUSR2" | "SIGVTALRM" | "SIGWINCH" | "SIGXCPU" | "SIGXFSZ"; user?: ContainerUser; volumeMounts?: VolumeMountStatus[]; };

// prettier-ignore
export type ContainerExtendedResourceRequest = { containerName: string; requestName: string; resourceName: string; };

// prettier-ignore
export type PodExtendedResourceClaimStatus = { requestMappings: ContainerExtendedResourceRequest[]; resourceClaimName: string; };

// prettier-ignore
export type HostIP = { ip: string; };

// prettier-ignore
export type PodIP = { ip: string; };

// prettier-ignore
export type PodResourceClaimStatus = { name: string; resourceClaimName?: string; };

// prettier-ignore
export type PodStatus = { conditions?: PodCondition[]; containerStatuses?: ContainerStatus[]; ephemeralContainerStatuses?: ContainerStatus[]; extendedResourceClaimStatus?: PodExtendedResourceClaimStatus; hostIP?: string; hostIPs?: HostIP[]; initContainerStatuses?: ContainerStatus[]; message?: string; nominatedNodeName?: string; observedGeneration?: number; phase?: "Failed" | "Pending" | "Running" | "Succeeded" | "Unknown"; podIP?: string; podIPs?: PodIP[]; qosClass?: "BestEffort" | "Burstable" | "Guaranteed"; reason?: string; resize?: string; resourceClaimStatuses?: PodResourceClaimStatus[]; startTime?: Time; };

// prettier-ignore
export type Pod = { apiVersion: "v1"; kind: "Pod"; metadata: Metadata; spec?: PodSpec; status?: PodStatus; };

// prettier-ignore
export type ScopedResourceSelectorRequirement = { operator: "DoesNotExist" | "Exists" | "In" | "NotIn"; scopeName: "BestEffort" | "CrossNamespacePodAffinity" | "NotBestEffort" | "NotTerminating" | "PriorityClass" | "Terminating" | "VolumeAttributesClass"; values?: string[]; };

// prettier-ignore
export type ScopeSelector = { matchExpressions?: ScopedResourceSelectorRequirement[]; };

// prettier-ignore
export type ResourceQuotaSpec = { hard?: Record<string, Quantity>; scopeSelector?: ScopeSelector; scopes?: Array<"BestEffort" | "CrossNamespacePodAffinity" | "NotBestEffort" | "NotTerminating" | "PriorityClass" | "Terminating" | "VolumeAttributesClass">; };

// prettier-ignore
export type ResourceQuotaStatus = { hard?: Record<string, Quantity>; used?: Record<string, Quantity>; };

// prettier-ignore
export type ResourceQuota = { apiVersion: "v1"; kind: "ResourceQuota"; metadata: Metadata; spec?: ResourceQuotaSpec; status?: ResourceQuotaStatus; };

// prettier-ignore
export type Secret = { apiVersion: "v1"; kind: "Secret"; metadata: Metadata; data?: Record<string, string>; immutable?: boolean; stringData?: Record<string, string>; type?: string; };

// prettier-ignore
export type ServicePort = { appProtocol?: string; name?: string; nodePort?: number; port: number; protocol?: "SCTP" | "TCP" | "UDP"; targetPort?: IntOrString; };

// prettier-ignore
export type ClientIPConfig = { timeoutSeconds?: number; };

// prettier-ignore
export type SessionAffinityConfig = { clientIP?: ClientIPConfig; };

// prettier-ignore
export type ServiceSpec = { allocateLoadBalancerNodePorts?: boolean; clusterIP?: string; clusterIPs?: string[]; externalIPs?: string[]; externalName?: string; externalTrafficPolicy?: "Cluster" | "Local"; healthCheckNodePort?: number; internalTrafficPolicy?: "Cluster" | "Local"; ipFamilies?: Array<"" | "IPv4" | "IPv6">; ipFamilyPolicy?: "PreferDualStack" | "RequireDualStack" | "SingleStack"; loadBalancerClass?: string; loadBalancerIP?: string; loadBalancerSourceRanges?: string[]; ports?: ServicePort[]; publishNotReadyAddresses?: boolean; selector?: Record<string, string>; sessionAffinity?: "ClientIP" | "None"; sessionAffinityConfig?: SessionAffinityConfig; trafficDistribution?: string; type?: "ClusterIP" | "ExternalName" | "LoadBalancer" | "NodePort"; };

// prettier-ignore
export type Condition = { lastTransitionTime: Time; message: string; observedGeneration?: number; reason: string; status: string; type: string; };

// prettier-ignore
export type PortStatus = { error?: string; port: number; protocol: "SCTP" | "TCP" | "UDP"; };

// prettier-ignore
export type LoadBalancerIngress = { hostname?: string; ip?: string; ipMode?: string; ports?: PortStatus[]; };

// prettier-ignore
export type LoadBalancerStatus = { ingress?: LoadBalancerIngress[]; };

// prettier-ignore
export type ServiceStatus = { conditions?: Condition[]; loadBalancer?: LoadBalancerStatus; };

// prettier-ignore
export type Service = { apiVersion: "v1"; kind: "Service"; metadata: Metadata; spec?: ServiceSpec; status?: ServiceStatus; };

// prettier-ignore
export type ServiceAccount = { apiVersion: "v1"; kind: "ServiceAccount"; metadata: Metadata; automountServiceAccountToken?: boolean; imagePullSecrets?: LocalObjectReference[]; secrets?: ObjectReference[]; };

// prettier-ignore
export type PodTemplateSpec = { metadata?: ObjectMeta; spec?: PodSpec; };

// prettier-ignore
export type RollingUpdateDaemonSet = { maxSurge?: IntOrString; maxUnavailable?: IntOrString; };

// prettier-ignore
export type DaemonSetUpdateStrategy = { rollingUpdate?: RollingUpdateDaemonSet; type?: "OnDelete" | "RollingUpdate"; };

// prettier-ignore
export type DaemonSetSpec = { minReadySeconds?: number; revisionHistoryLimit?: number; selector: LabelSelector; template: PodTemplateSpec; updateStrategy?: DaemonSetUpdateStrategy; };

// prettier-ignore
export type DaemonSetCondition = { lastTransitionTime?: Time; message?: string; reason?: string; status: string; type: string; };

// prettier-ignore
export type DaemonSetStatus = { collisionCount?: number; conditions?: DaemonSetCondition[]; currentNumberScheduled: number; desiredNumberScheduled: number; numberAvailable?: number; numberMisscheduled: number; numberReady: number; numberUnavailable?: number; observedGeneration?: number; updatedNumberScheduled?: number; };

// prettier-ignore
export type DaemonSet = { apiVersion: "apps/v1"; kind: "DaemonSet"; metadata: Metadata; spec?: DaemonSetSpec; status?: DaemonSetStatus; };

// prettier-ignore
export type RollingUpdateDeployment = { maxSurge?: IntOrString; maxUnavailable?: IntOrString; };

// prettier-ignore
export type DeploymentStrategy = { rollingUpdate?: RollingUpdateDeployment; type?: "Recreate" | "RollingUpdate"; };

// prettier-ignore
export type DeploymentSpec = { minReadySeconds?: number; paused?: boolean; progressDeadlineSeconds?: number; replicas?: number; revisionHistoryLimit?: number; selector: LabelSelector; strategy?: DeploymentStrategy; template: PodTemplateSpec; };

// prettier-ignore
export type DeploymentCondition = { lastTransitionTime?: Time; lastUpdateTime?: Time; message?: string; reason?: string; status: string; type: string; };

// prettier-ignore
export type DeploymentStatus = { availableReplicas?: number; collisionCount?: number; conditions?: DeploymentCondition[]; observedGeneration?: number; readyReplicas?: number; replicas?: number; terminatingReplicas?: number; unavailableReplicas?: number; updatedReplicas?: number; };

// prettier-ignore
export type Deployment = { apiVersion: "apps/v1"; kind: "Deployment"; metadata: Metadata; spec?: DeploymentSpec; status?: DeploymentStatus; };

// prettier-ignore
export type ReplicaSetSpec = { minReadySeconds?: number; replicas?: number; selector: LabelSelector; template?: PodTemplateSpec; };

// prettier-ignore
export type ReplicaSetCondition = { lastTransitionTime?: Time; message?: string; reason?: string; status: string; type: string; };

// prettier-ignore
export type ReplicaSetStatus = { availableReplicas?: number; conditions?: ReplicaSetCondition[]; fullyLabeledReplicas?: number; observedGeneration?: number; readyReplicas?: number; replicas: number; terminatingReplicas?: number; };

// prettier-ignore
export type ReplicaSet = { apiVersion: "apps/v1"; kind: "ReplicaSet"; metadata: Metadata; spec?: ReplicaSetSpec; status?: ReplicaSetStatus; };

// prettier-ignore
export type StatefulSetOrdinals = { start?: number; };

// prettier-ignore
export type StatefulSetPersistentVolumeClaimRetentionPolicy = { whenDeleted?: string; whenScaled?: string; };

// prettier-ignore
export type RollingUpdateStatefulSetStrategy = { maxUnavailable?: IntOrString; partition?: number; };

// prettier-ignore
export type StatefulSetUpdateStrategy = { rollingUpdate?: RollingUpdateStatefulSetStrategy; type?: "OnDelete" | "RollingUpdate"; };

// prettier-ignore
export type PersistentVolumeClaim2 = { apiVersion?: string; kind?: string; metadata?: ObjectMeta; spec?: PersistentVolumeClaimSpec; status?: PersistentVolumeClaimStatus; };

// prettier-ignore
export type StatefulSetSpec = { minReadySeconds?: number; ordinals?: StatefulSetOrdinals; persistentVolumeClaimRetentionPolicy?: StatefulSetPersistentVolumeClaimRetentionPolicy; podManagementPolicy?: "OrderedReady" | "Parallel"; replicas?: number; revisionHistoryLimit?: number; selector: LabelSelector; serviceName?: string; template: PodTemplateSpec; updateStrategy?: StatefulSetUpdateStrategy; volumeClaimTemplates?: PersistentVolumeClaim2[]; };

// prettier-ignore
export type StatefulSetCondition = { lastTransitionTime?: Time; message?: string; reason?: string; status: string; type: string; };

// prettier-ignore
export type StatefulSetStatus = { availableReplicas?: number; collisionCount?: number; conditions?: StatefulSetCondition[]; currentReplicas?: number; currentRevision?: string; observedGeneration?: number; readyReplicas?: number; replicas: number; updateRevision?: string; updatedReplicas?: number; };

// prettier-ignore
export type StatefulSet = { apiVersion: "apps/v1"; kind: "StatefulSet"; metadata: Metadata; spec?: StatefulSetSpec; status?: StatefulSetStatus; };

// prettier-ignore
export type HPAScalingPolicy = { periodSeconds: number; type: string; value: number; };

// prettier-ignore
export type HPAScalingRules = { policies?: HPAScalingPolicy[]; selectPolicy?: string; stabilizationWindowSeconds?: number; tolerance?: Quantity; };

// prettier-ignore
export type HorizontalPodAutoscalerBehavior = { scaleDown?: HPAScalingRules; scaleUp?: HPAScalingRules; };

// prettier-ignore
export type MetricTarget = { averageUtilization?: number; averageValue?: Quantity; type: string; value?: Quantity; };

// prettier-ignore
export type ContainerResourceMetricSource = { container: string; name: string; target: MetricTarget; };

// prettier-ignore
export type MetricIdentifier = { name: string; selector?: LabelSelector; };

// prettier-ignore
export type ExternalMetricSource = { metric: MetricIdentifier; target: MetricTarget; };

// prettier-ignore
export type CrossVersionObjectReference = { apiVersion?: string; kind: string; name: string; };

// prettier-ignore
export type ObjectMetricSource = { describedObject: CrossVersionObjectReference; metric: MetricIdentifier; target: MetricTarget; };

// prettier-ignore
export type PodsMetricSource = { metric: MetricIdentifier; target: MetricTarget; };

// prettier-ignore
export type ResourceMetricSource = { name: string; target: MetricTarget; };

// prettier-ignore
export type MetricSpec = { containerResource?: ContainerResourceMetricSource; external?: ExternalMetricSource; object?: ObjectMetricSource; pods?: PodsMetricSource; resource?: ResourceMetricSource; type: string; };

// prettier-ignore
export type HorizontalPodAutoscalerSpec = { behavior?: HorizontalPodAutoscalerBehavior; maxReplicas: number; metrics?: MetricSpec[]; minReplicas?: number; scaleTargetRef: CrossVersionObjectReference; };

// prettier-ignore
export type HorizontalPodAutoscalerCondition = { lastTransitionTime?: Time; message?: string; reason?: string; status: string; type: string; };

// prettier-ignore
export type MetricValueStatus = { averageUtilization?: number; averageValue?: Quantity; value?: Quantity; };

// prettier-ignore
export type ContainerResourceMetricStatus = { container: string; current: MetricValueStatus; name: string; };

// prettier-ignore
export type ExternalMetricStatus = { current: MetricValueStatus; metric: MetricIdentifier; };

// prettier-ignore
export type ObjectMetricStatus = { current: MetricValueStatus; describedObject: CrossVersionObjectReference; metric: MetricIdentifier; };

// prettier-ignore
export type PodsMetricStatus = { current: MetricValueStatus; metric: MetricIdentifier; };

// prettier-ignore
export type ResourceMetricStatus = { current: MetricValueStatus; name: string; };

// prettier-ignore
export type MetricStatus = { containerResource?: ContainerResourceMetricStatus; external?: ExternalMetricStatus; object?: ObjectMetricStatus; pods?: PodsMetricStatus; resource?: ResourceMetricStatus; type: string; };

// prettier-ignore
export type HorizontalPodAutoscalerStatus = { conditions?: HorizontalPodAutoscalerCondition[]; currentMetrics?: MetricStatus[]; currentReplicas?: number; desiredReplicas: number; lastScaleTime?: Time; observedGeneration?: number; };

// prettier-ignore
export type HorizontalPodAutoscaler = { apiVersion: "autoscaling/v2"; kind: "HorizontalPodAutoscaler"; metadata: Metadata; spec?: HorizontalPodAutoscalerSpec; status?: HorizontalPodAutoscalerStatus; };

// prettier-ignore
export type PodFailurePolicyOnExitCodesRequirement = { containerName?: string; operator: "In" | "NotIn"; values: number[]; };

// prettier-ignore
export type PodFailurePolicyOnPodConditionsPattern = { status: string; type: string; };

// prettier-ignore
export type PodFailurePolicyRule = { action: "Count" | "FailIndex" | "FailJob" | "Ignore"; onExitCodes?: PodFailurePolicyOnExitCodesRequirement; onPodConditions?: PodFailurePolicyOnPodConditionsPattern[]; };

// prettier-ignore
export type PodFailurePolicy = { rules: PodFailurePolicyRule[]; };

// prettier-ignore
export type SuccessPolicyRule = { succeededCount?: number; succeededIndexes?: string; };

// prettier-ignore
export type SuccessPolicy = { rules: SuccessPolicyRule[]; };

// prettier-ignore
export type JobSpec = { activeDeadlineSeconds?: number; backoffLimit?: number; backoffLimitPerIndex?: number; completionMode?: "Indexed" | "NonIndexed"; completions?: number; managedBy?: string; manualSelector?: boolean; maxFailedIndexes?: number; parallelism?: number; podFailurePolicy?: PodFailurePolicy; podReplacementPolicy?: "Failed" | "TerminatingOrFailed"; selector?: LabelSelector; successPolicy?: SuccessPolicy; suspend?: boolean; template: PodTemplateSpec; ttlSecondsAfterFinished?: number; };

// prettier-ignore
export type JobTemplateSpec = { metadata?: ObjectMeta; spec?: JobSpec; };

// prettier-ignore
export type CronJobSpec = { concurrencyPolicy?: "Allow" | "Forbid" | "Replace"; failedJobsHistoryLimit?: number; jobTemplate: JobTemplateSpec; schedule: string; startingDeadlineSeconds?: number; successfulJobsHistoryLimit?: number; suspend?: boolean; timeZone?: string; };

// prettier-ignore
export type CronJobStatus = { active?: ObjectReference[]; lastScheduleTime?: Time; lastSuccessfulTime?: Time; };

// prettier-ignore
export type CronJob = { apiVersion: "batch/v1"; kind: "CronJob"; metadata: Metadata; spec?: CronJobSpec; status?: CronJobStatus; };

// prettier-ignore
export type JobCondition = { lastProbeTime?: Time; lastTransitionTime?: Time; message?: string; reason?: string; status: string; type: string; };

// prettier-ignore
export type UncountedTerminatedPods = { failed?: string[]; succeeded?: string[]; };

// prettier-ignore
export type JobStatus = { active?: number; completedIndexes?: string; completionTime?: Time; conditions?: JobCondition[]; failed?: number; failedIndexes?: string; ready?: number; startTime?: Time; succeeded?: number; terminating?: number; uncountedTerminatedPods?: UncountedTerminatedPods; };

// prettier-ignore
export type Job = { apiVersion: "batch/v1"; kind: "Job"; metadata: Metadata; spec?: JobSpec; status?: JobStatus; };

// prettier-ignore
export type CertificateSigningRequestSpec = { expirationSeconds?: number; extra?: Record<string, string[]>; groups?: string[]; request: string; signerName: string; uid?: string; usages?: Array<"any" | "cert sign" | "client auth" | "code signing" | "content commitment" | "crl sign" | "data encipherment" | "decipher only" | "digital signature" | "email protection" | "encipher only" | "ipsec end system" | "ipsec tunnel" | "ipsec user" | "key agreement" | "key encipherment" | "microsoft sgc" | "netscape sgc" | "ocsp signing" | "s/mime" | "server auth" | "signing" | "timestamping">; username?: string; };

// prettier-ignore
export type CertificateSigningRequestCondition = { lastTransitionTime?: Time; lastUpdateTime?: Time; message?: string; reason?: string; status: string; type: string; };

// prettier-ignore
export type CertificateSigningRequestStatus = { certificate?: string; conditions?: CertificateSigningRequestCondition[]; };

// prettier-ignore
export type CertificateSigningRequest = { apiVersion: "certificates.k8s.io/v1"; kind: "CertificateSigningRequest"; metadata: Metadata; spec: CertificateSigningRequestSpec; status?: CertificateSigningRequestStatus; };

// prettier-ignore
export type EndpointConditions = { ready?: boolean; serving?: boolean; terminating?: boolean; };

// prettier-ignore
export type ForNode = { name: string; };

// prettier-ignore
export type ForZone = { name: string; };

// prettier-ignore
export type EndpointHints = { forNodes?: ForNode[]; forZones?: ForZone[]; };

// prettier-ignore
export type Endpoint = { addresses: string[]; conditions?: EndpointConditions; deprecatedTopology?: Record<string, string>; hints?: EndpointHints; hostname?: string; nodeName?: string; targetRef?: ObjectReference; zone?: string; };

// prettier-ignore
export type EndpointPort = { appProtocol?: string; name?: string; port?: number; protocol?: "SCTP" | "TCP" | "UDP"; };

// prettier-ignore
export type EndpointSlice = { apiVersion: "discovery.k8s.io/v1"; kind: "EndpointSlice"; metadata: Metadata; addressType: "FQDN" | "IPv4" | "IPv6"; endpoints: Endpoint[]; ports?: EndpointPort[]; };

// prettier-ignore
export type ServiceBackendPort = { name?: string; number?: number; };

// prettier-ignore
export type IngressServiceBackend = { name: string; port?: ServiceBackendPort; };

// prettier-ignore
export type IngressBackend = { resource?: TypedLocalObjectReference; service?: IngressServiceBackend; };

// prettier-ignore
export type HTTPIngressPath = { backend: IngressBackend; path?: string; pathType: "Exact" | "ImplementationSpecific" | "Prefix"; };

// prettier-ignore
export type HTTPIngressRuleValue = { paths: HTTPIngressPath[]; };

// prettier-ignore
export type IngressRule = { host?: string; http?: HTTPIngressRuleValue; };

// prettier-ignore
export type IngressTLS = { hosts?: string[]; secretName?: string; };

// prettier-ignore
export type IngressSpec = { defaultBackend?: IngressBackend; ingressClassName?: string; rules?: IngressRule[]; tls?: IngressTLS[]; };

// prettier-ignore
export type IngressPortStatus = { error?: string; port: number; protocol: "SCTP" | "TCP" | "UDP"; };

// prettier-ignore
export type IngressLoadBalancerIngress = { hostname?: string; ip?: string; ports?: IngressPortStatus[]; };

// prettier-ignore
export type IngressLoadBalancerStatus = { ingress?: IngressLoadBalancerIngress[]; };

// prettier-ignore
export type IngressStatus = { loadBalancer?: IngressLoadBalancerStatus; };

// prettier-ignore
export type Ingress = { apiVersion: "networking.k8s.io/v1"; kind: "Ingress"; metadata: Metadata; spec?: IngressSpec; status?: IngressStatus; };

// prettier-ignore
export type NetworkPolicyPort = { endPort?: number; port?: IntOrString; protocol?: "SCTP" | "TCP" | "UDP"; };

// prettier-ignore
export type IPBlock = { cidr: string; except?: string[]; };

// prettier-ignore
export type NetworkPolicyPeer = { ipBlock?: IPBlock; namespaceSelector?: LabelSelector; podSelector?: LabelSelector; };

// prettier-ignore
export type NetworkPolicyEgressRule = { ports?: NetworkPolicyPort[]; to?: NetworkPolicyPeer[]; };

// prettier-ignore
export type NetworkPolicyIngressRule = { from?: NetworkPolicyPeer[]; ports?: NetworkPolicyPort[]; };

// prettier-ignore
export type NetworkPolicySpec = { egress?: NetworkPolicyEgressRule[]; ingress?: NetworkPolicyIngressRule[]; podSelector?: LabelSelector; policyTypes?: Array<"Egress" | "Ingress">; };

// prettier-ignore
export type NetworkPolicy = { apiVersion: "networking.k8s.io/v1"; kind: "NetworkPolicy"; metadata: Metadata; spec?: NetworkPolicySpec; };

// prettier-ignore
export type PodDisruptionBudgetSpec = { maxUnavailable?: IntOrString; minAvailable?: IntOrString; selector?: LabelSelector; unhealthyPodEvictionPolicy?: "AlwaysAllow" | "IfHealthyBudget"; };

// prettier-ignore
export type PodDisruptionBudgetStatus = { conditions?: Condition[]; currentHealthy: number; desiredHealthy: number; disruptedPods?: Record<string, Time>; disruptionsAllowed: number; expectedPods: number; observedGeneration?: number; };

// prettier-ignore
export type PodDisruptionBudget = { apiVersion: "policy/v1"; kind: "PodDisruptionBudget"; metadata: Metadata; spec?: PodDisruptionBudgetSpec; status?: PodDisruptionBudgetStatus; };

// prettier-ignore
export type AggregationRule = { clusterRoleSelectors?: LabelSelector[]; };

// prettier-ignore
export type PolicyRule = { apiGroups?: string[]; nonResourceURLs?: string[]; resourceNames?: string[]; resources?: string[]; verbs: string[]; };

// prettier-ignore
export type ClusterRole = { apiVersion: "rbac.authorization.k8s.io/v1"; kind: "ClusterRole"; metadata: Metadata; aggregationRule?: AggregationRule; rules?: PolicyRule[]; };

// prettier-ignore
export type RoleRef = { apiGroup: string; kind: string; name: string; };

// prettier-ignore
export type Subject = { apiGroup?: string; kind: string; name: string; namespace?: string; };

// prettier-ignore
export type ClusterRoleBinding = { apiVersion: "rbac.authorization.k8s.io/v1"; kind: "ClusterRoleBinding"; metadata: Metadata; roleRef: RoleRef; subjects?: Subject[]; };

// prettier-ignore
export type Role = { apiVersion: "rbac.authorization.k8s.io/v1"; kind: "Role"; metadata: Metadata; rules?: PolicyRule[]; };

// prettier-ignore
export type RoleBinding = { apiVersion: "rbac.authorization.k8s.io/v1"; kind: "RoleBinding"; metadata: Metadata; roleRef: RoleRef; subjects?: Subject[]; };

// prettier-ignore
export type TopologySelectorLabelRequirement = { key: string; values: string[]; };

// prettier-ignore
export type TopologySelectorTerm = { matchLabelExpressions?: TopologySelectorLabelRequirement[]; };

// prettier-ignore
export type StorageClass = { apiVersion: "storage.k8s.io/v1"; kind: "StorageClass"; metadata: Metadata; allowVolumeExpansion?: boolean; allowedTopologies?: TopologySelectorTerm[]; mountOptions?: string[]; parameters?: Record<string, string>; provisioner: string; reclaimPolicy?: "Delete" | "Recycle" | "Retain"; volumeBindingMode?: "Immediate" | "WaitForFirstConsumer"; };

export interface BuiltInKinds {
  "v1/ConfigMap": ConfigMap;
  "v1/LimitRange": LimitRange;
  "v1/Namespace": Namespace;
  "v1/Node": Node;
  "v1/PersistentVolume": PersistentVolume;
  "v1/PersistentVolumeClaim": PersistentVolumeClaim;
  "v1/Pod": Pod;
  "v1/ResourceQuota": ResourceQuota;
  "v1/Secret": Secret;
  "v1/Service": Service;
  "v1/ServiceAccount": ServiceAccount;
  "apps/v1/DaemonSet": DaemonSet;
  "apps/v1/Deployment": Deployment;
  "apps/v1/ReplicaSet": ReplicaSet;
  "apps/v1/StatefulSet": StatefulSet;
  "autoscaling/v2/HorizontalPodAutoscaler": HorizontalPodAutoscaler;
  "batch/v1/CronJob": CronJob;
  "batch/v1/Job": Job;
  "certificates.k8s.io/v1/CertificateSigningRequest": CertificateSigningRequest;
  "discovery.k8s.io/v1/EndpointSlice": EndpointSlice;
  "networking.k8s.io/v1/Ingress": Ingress;
  "networking.k8s.io/v1/NetworkPolicy": NetworkPolicy;
  "policy/v1/PodDisruptionBudget": PodDisruptionBudget;
  "rbac.authorization.k8s.io/v1/ClusterRole": ClusterRole;
  "rbac.authorization.k8s.io/v1/ClusterRoleBinding": ClusterRoleBinding;
  "rbac.authorization.k8s.io/v1/Role": Role;
  "rbac.authorization.k8s.io/v1/RoleBinding": RoleBinding;
  "storage.k8s.io/v1/StorageClass": StorageClass;
}
