locals {
  coordinators = [for n in range(var.standby ? 2 : 1) : "coordinator-${n + 1}"]
  workers      = [for n in range(var.worker_count) : "worker-${n + 1}"]
  databases    = var.database == "droplet" ? ["database"] : []

  droplets = merge(
    { for host in local.coordinators : host => { role = "coordinator", size = var.coordinator_size } },
    { for host in local.workers : host => { role = "worker", size = var.worker_size } },
    { for host in local.databases : host => { role = "database", size = coalesce(var.database_size, "s-4vcpu-8gb") } },
  )
}

data "digitalocean_ssh_key" "operator" {
  for_each = var.ssh_key_names

  name = each.key
}

resource "digitalocean_droplet" "host" {
  for_each = local.droplets

  name     = "${var.name}-${each.key}"
  size     = each.value.size
  tags     = [local.tags[each.value.role]]
  image    = var.image
  region   = var.region
  vpc_uuid = digitalocean_vpc.cluster.id
  ssh_keys = [for key in data.digitalocean_ssh_key.operator : key.fingerprint]

  depends_on = [digitalocean_firewall.outside]

  lifecycle {
    # Either would replace every droplet, and the database with them.
    ignore_changes = [image, ssh_keys]
  }
}
