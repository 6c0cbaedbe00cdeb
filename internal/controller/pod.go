package controller

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kontext-eval/kontext-eval/api"
	"github.com/kontext-eval/kontext-eval/api/v1alpha1"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
	"github.com/kontext-eval/kontext-eval/internal/textx"
)

const (
	reporterFolder = "/kontext/bin"
	reporterPath   = reporterFolder + "/kontext-agent"
	graceSeconds   = 5
)

// podName holds a part of the run's uid, so that a run that reuses a name does
// not meet the Pod of the one before.
func podName(run *v1alpha1.AgentRun) string {
	return fmt.Sprintf("run-%s-%.8s", strings.TrimRight(textx.Clip(run.Name, 50), "-."), run.UID)
}

func newPod(run *v1alpha1.AgentRun, options Options) *corev1.Pod {
	spec := &run.Spec
	container := corev1.Container{
		Name: v1alpha1.RuntimeContainer, Image: spec.Runtime.Image, ImagePullPolicy: corev1.PullIfNotPresent,
		Command: spec.Runtime.Command, Args: spec.Runtime.Args,
		Env:             convert[[]corev1.EnvVar](spec.Environment(run.Name)),
		SecurityContext: convert[*corev1.SecurityContext](spec.Runtime.SecurityContext),
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("32Mi")},
			Limits:   corev1.ResourceList{corev1.ResourceMemory: options.MemoryLimit},
		},
	}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: podName(run), Namespace: run.Namespace,
			Labels:          map[string]string{v1alpha1.LabelName: v1alpha1.RunPodName, v1alpha1.LabelRun: run.Name},
			OwnerReferences: ownedBy(run, "AgentRun"),
		},
		Spec: corev1.PodSpec{
			RestartPolicy: corev1.RestartPolicyNever, ServiceAccountName: spec.ServiceAccountName,
			EnableServiceLinks: new(false), TerminationGracePeriodSeconds: new(int64(graceSeconds)),
		},
	}
	if spec.AgentRef != nil {
		pod.Labels[v1alpha1.LabelAgent] = spec.AgentRef.Name
	}
	mount := func(name, path string, source corev1.VolumeSource) {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: path, ReadOnly: true})
	}
	if knowledge := spec.KnowledgeConfigMapRef; knowledge != nil {
		mount("knowledge", api.KnowledgePath, corev1.VolumeSource{
			ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: knowledge.Name}},
		})
	}
	if result := spec.Runtime.Result; result != nil {
		mount("reporter", reporterFolder, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
		container.Command = slices.Concat([]string{reporterPath, "report", "--format", string(result.Format), "--"}, container.Command)
		pod.Spec.InitContainers = []corev1.Container{{
			Name: "inject-reporter", Image: options.ReporterImage, ImagePullPolicy: corev1.PullIfNotPresent,
			Command:      []string{"kontext-agent", "report", "--install-to", reporterPath},
			VolumeMounts: []corev1.VolumeMount{{Name: "reporter", MountPath: reporterFolder}},
			Resources:    container.Resources,
			SecurityContext: &corev1.SecurityContext{
				RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
				Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
		}}
	}
	pod.Spec.Containers = []corev1.Container{container}
	return pod
}

func ownedBy(owner metav1.Object, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, v1alpha1.GroupVersion.WithKind(kind))}
}

// convert copies a part of a run's spec into the Pod type that it is a subset of.
func convert[To, From any](from From) (to To) {
	if err := json.Unmarshal(jsonx.Must(from), &to); err != nil {
		panic(err)
	}
	return to
}
