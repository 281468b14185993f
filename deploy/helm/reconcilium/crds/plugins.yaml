apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: plugins.reconcilium.dev
spec:
  group: reconcilium.dev
  scope: Cluster
  names:
    kind: Plugin
    listKind: PluginList
    plural: plugins
    singular: plugin
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - { name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status' }
        - { name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason' }
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
        - { name: Digest, type: string, priority: 1, jsonPath: .status.digest }
        - { name: Message, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Ready")].message' }
      schema:
        openAPIV3Schema:
          description: A WebAssembly controller for Reconcilium to run. Only administrators should be able to write one.
          type: object
          required: [spec]
          properties:
            apiVersion: { type: string }
            kind: { type: string }
            metadata:
              type: object
              properties:
                name: { type: string, maxLength: 63 }
            spec:
              type: object
              required: [source, serviceAccount]
              properties:
                source:
                  description: Where the module comes from. Set exactly one field.
                  type: object
                  minProperties: 1
                  maxProperties: 1
                  properties:
                    bundled:
                      description: The name of a plugin that ships with the host.
                      type: string
                    oci:
                      description: A registry reference, HOST/NAME[:TAG][@sha256:DIGEST].
                      type: string
                    configMap:
                      description: A key of a ConfigMap's binaryData that holds the module, plain or in gzip.
                      type: object
                      required: [namespace, name, key]
                      properties:
                        namespace: { type: string }
                        name: { type: string }
                        key: { type: string }
                pullSecrets:
                  description: Secrets of type kubernetes.io/dockerconfigjson, for source.oci.
                  type: array
                  x-kubernetes-list-type: atomic
                  items:
                    type: object
                    required: [name]
                    properties:
                      namespace: { type: string, description: The host's own namespace by default. }
                      name: { type: string }
                config:
                  description: The plugin's settings, checked against the schema in its manifest.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                serviceAccount:
                  description: The account whose rights the plugin has in this cluster.
                  type: object
                  required: [namespace, name]
                  properties:
                    namespace: { type: string }
                    name: { type: string }
                clusters:
                  description: The host's --cluster connections that the plugin may use, with their credentials.
                  type: array
                  x-kubernetes-list-type: set
                  items: { type: string }
                limits:
                  description: Limits on one call.
                  type: object
                  properties:
                    memory:
                      description: From 64Ki to 4Gi. The default is 64Mi.
                      x-kubernetes-int-or-string: true
                    time:
                      description: From 1ms to 10m. The default is 2s.
                      type: string
                suspend:
                  description: Stops the plugin, and leaves its finalizers and children as they are.
                  type: boolean
                approval:
                  description: >-
                    What a new module or config needs approval for. Deletes, the default: deleting or failing where the
                    running version does not. Changes: any write that the running version would not make. Never:
                    nothing, but for maxDeletions.
                  type: string
                  enum: [Deletes, Changes, Never]
                maxDeletions:
                  description: >-
                    The most deletes that an upgrade may cause, or that the plugin may send in ten minutes. More are
                    held for approval. The default is the host's --max-deletions.
                  type: integer
                  minimum: 0
                endpoints:
                  description: Where each outside service that the module names is, by one of url, urlFrom and pods.
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      url:
                        description: An https or http URL with no credentials or query. No request leaves it.
                        type: string
                      urlFrom:
                        description: The key of a Secret that holds the URL, where the address is itself the secret.
                        type: object
                        required: [namespace, name, key]
                        properties:
                          namespace: { type: string }
                          name: { type: string }
                          key: { type: string }
                      pods:
                        description: Lets the plugin call the running Pods that match, and that it may read.
                        type: object
                        required: [port, namespace]
                        properties:
                          port: { type: integer, minimum: 1, maximum: 65535 }
                          scheme: { type: string, enum: [http, https] }
                          namespace: { type: string }
                          labelSelector: { type: string }
                          serverName:
                            description: The name that the Pods' certificates must have, in place of their address.
                            type: string
                      auth:
                        description: How the host signs in. The plugin never sees a credential.
                        type: object
                        minProperties: 1
                        maxProperties: 1
                        properties:
                          oauth2:
                            description: With no secretRef, a token of spec.serviceAccount stands in for the secret.
                            type: object
                            required: [tokenUrl]
                            properties:
                              tokenUrl: { type: string }
                              scopes: { type: array, items: { type: string } }
                              secretRef:
                                description: A Secret with the keys client-id and client-secret.
                                type: object
                                required: [namespace, name]
                                properties:
                                  namespace: { type: string }
                                  name: { type: string }
                              clientId: { type: string }
                              tokenExchange:
                                description: Exchanges the account's token for an access token, as Google asks.
                                type: boolean
                              audience:
                                description: The audience of the account's token. The default is tokenUrl.
                                type: string
                              parameters:
                                description: More fields for the token request.
                                type: object
                                additionalProperties: { type: string }
                          aws:
                            description: Signature 4, with the keys in secretRef or as the role roleArn.
                            type: object
                            required: [region, service]
                            properties:
                              region: { type: string }
                              service: { type: string }
                              secretRef:
                                description: A Secret with access-key-id, secret-access-key and perhaps session-token.
                                type: object
                                required: [namespace, name]
                                properties:
                                  namespace: { type: string }
                                  name: { type: string }
                              roleArn:
                                description: The role to assume with a token of spec.serviceAccount.
                                type: string
                              stsUrl:
                                description: The default is the region's own STS.
                                type: string
                          serviceAccountToken:
                            description: Sends a short-lived token of spec.serviceAccount.
                            type: object
                            required: [audience]
                            properties:
                              audience:
                                description: One that the API server does not accept.
                                type: string
                          registry:
                            description: Answers a container registry's challenge, anonymously with no secretRef.
                            type: object
                            properties:
                              secretRef:
                                description: An image pull secret.
                                type: object
                                required: [namespace, name]
                                properties:
                                  namespace: { type: string }
                                  name: { type: string }
                      clientCertificateFrom:
                        description: A kubernetes.io/tls Secret, whose certificate the host presents.
                        type: object
                        required: [namespace, name]
                        properties:
                          namespace: { type: string }
                          name: { type: string }
                      headersFrom:
                        description: A Secret, each of whose keys is sent as a header. The plugin never sees it.
                        type: object
                        required: [namespace, name]
                        properties:
                          namespace: { type: string }
                          name: { type: string }
                      caBundle:
                        description: The CA certificates to trust, in PEM.
                        type: string
                      sensitive:
                        description: False lets bodies appear in logs and recordings. The default is true.
                        type: boolean
                admission:
                  description: Allows the module's admission hooks. A module that has some does not load without it.
                  type: object
                  properties:
                    mode:
                      description: Warn only reports what Enforce, the default, would deny or change.
                      type: string
                      enum: [Enforce, Warn]
                    failurePolicy:
                      description: What becomes of a request whose hook gives no answer. The default is Fail.
                      type: string
                      enum: [Fail, Ignore]
                    namespaceSelector:
                      description: Limits the hooks to the namespaces that match.
                      type: object
                      x-kubernetes-map-type: atomic
                      properties:
                        matchLabels: { type: object, additionalProperties: { type: string } }
                        matchExpressions:
                          type: array
                          items:
                            type: object
                            required: [key, operator]
                            properties:
                              key: { type: string }
                              operator: { type: string, enum: [In, NotIn, Exists, DoesNotExist] }
                              values: { type: array, items: { type: string } }
                crds:
                  description: Skip leaves the module's CRDs to someone else. The default is Apply.
                  type: string
                  enum: [Apply, Skip]
            status:
              type: object
              # Until the host has seen a new Plugin, kstatus must not take it for current.
              default: { observedGeneration: -1 }
              properties:
                observedGeneration: { type: integer, format: int64 }
                digest:
                  description: The SHA-256 digest of the module that is running.
                  type: string
                hostNamespace:
                  description: Where the host keeps its records of this plugin.
                  type: string
                lastGood:
                  description: The version that last took over. The host runs it while the spec does not load.
                  type: object
                  required: [digest, spec, salt]
                  properties:
                    digest: { type: string, description: The SHA-256 digest of its module. }
                    spec: { type: string, description: "Its spec, as JSON." }
                    salt: { type: string, description: For the checksum in the ConfigMap that holds its module. }
                held:
                  description: What waits for approval. `reconcilium approve` lists it all.
                  type: object
                  required: [token, deletions]
                  properties:
                    token: { type: string }
                    deletions: { type: integer }
                    changes: { type: integer }
                    failures: { type: integer }
                    configMap: { type: string }
                    examples: { type: array, x-kubernetes-list-type: atomic, items: { type: string } }
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: { type: string }
                      status: { type: string, enum: ["True", "False", "Unknown"] }
                      reason: { type: string }
                      message: { type: string }
                      observedGeneration: { type: integer, format: int64 }
                      lastTransitionTime: { type: string, format: date-time }
