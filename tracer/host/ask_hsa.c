/* SPDX-License-Identifier: MIT */
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <string.h>

#include "host/ask.h"

#define NAME_SIZE 64

/* AMD's attributes are of another enum than the standard ones. */
static hsa_status_t (*get_info)(hsa_agent_t agent, int attribute, void *value);

static json_object *text_of(hsa_agent_t agent, int attribute)
{
	char text[NAME_SIZE] = "";

	get_info(agent, attribute, text);
	return json_new_text(text, strnlen(text, sizeof(text)));
}

static uint32_t number_of(hsa_agent_t agent, int attribute)
{
	uint32_t number = 0;

	get_info(agent, attribute, &number);
	return number;
}

static hsa_status_t add_agent(hsa_agent_t agent, void *agents)
{
	uint32_t type = number_of(agent, HSA_AGENT_INFO_DEVICE);
	uint32_t location = number_of(agent, HSA_AMD_AGENT_INFO_BDFID);
	json_object *item = json_object_new_object();
	const char *kind = type == HSA_DEVICE_TYPE_CPU ? "CPU" : "other";

	json_object_object_add(item, "agent", json_object_new_int64((int64_t)json_length(agents)));
	json_object_object_add(item, "type",
			       json_new_string(type == HSA_DEVICE_TYPE_GPU ? "GPU" : kind));
	json_object_object_add(item, "name", text_of(agent, HSA_AGENT_INFO_NAME));
	json_object_object_add(item, "product", text_of(agent, HSA_AMD_AGENT_INFO_PRODUCT_NAME));
	json_object_object_add(
		item, "pci",
		type != HSA_DEVICE_TYPE_GPU
			? NULL
			: new_pci_location(number_of(agent, HSA_AMD_AGENT_INFO_DOMAIN), location));
	json_object_array_add(agents, item);
	return HSA_STATUS_SUCCESS;
}

void ask_hsa(json_object *answer, const char *name)
{
	void *library = answer_load(answer, name);
	__typeof__(hsa_init) *init = answer_find(answer, library, "hsa_init");
	__typeof__(hsa_status_string) *status_string =
		answer_find(answer, library, "hsa_status_string");
	__typeof__(hsa_iterate_agents) *iterate_agents =
		answer_find(answer, library, "hsa_iterate_agents");
	json_object *agents = json_object_new_array();
	const char *reason = "";
	hsa_status_t status;

	get_info = answer_find(answer, library, "hsa_agent_get_info");
	json_object_object_add(answer, "agents", agents);
	if (json_member(answer, "error"))
		return;
	status = init();
	if (status == HSA_STATUS_SUCCESS) {
		iterate_agents(add_agent, agents);
		return;
	}
	status_string(status, &reason);
	answer_error(answer, "hsa_init gave %#x %.*s", status, (int)strcspn(reason, ":"), reason);
}
