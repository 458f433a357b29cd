resource "digitalocean_vpc" "cluster" {
  name   = var.name
  region = var.region
}

# The firewalls go by tag, so they cover a new droplet from its first boot.
resource "digitalocean_tag" "role" {
  for_each = toset(["coordinator", "worker", "database"])

  name = "${var.name}-${each.key}"
}

locals {
  tags     = { for role, tag in digitalocean_tag.role : role => tag.name }
  anywhere = ["0.0.0.0/0", "::/0"]
}

resource "digitalocean_firewall" "outside" {
  name = "${var.name}-outside"
  tags = values(local.tags)

  inbound_rule {
    protocol         = "tcp"
    port_range       = "22"
    source_addresses = var.ssh_sources
  }

  # A site may be on any port.
  dynamic "outbound_rule" {
    for_each = ["tcp", "udp"]

    content {
      protocol              = outbound_rule.value
      port_range            = "1-65535"
      destination_addresses = local.anywhere
    }
  }
}

resource "digitalocean_firewall" "coordinator" {
  name = "${var.name}-coordinator"
  tags = [local.tags.coordinator]

  dynamic "inbound_rule" {
    for_each = { grpc = "7700", synthetic_web = "7780" }

    content {
      protocol    = "tcp"
      port_range  = inbound_rule.value
      source_tags = [local.tags.coordinator, local.tags.worker]
    }
  }
}

# For a Prometheus on a coordinator's droplet. Nothing listens there without trawlnet_worker_metrics.
resource "digitalocean_firewall" "worker" {
  name = "${var.name}-worker"
  tags = [local.tags.worker]

  inbound_rule {
    protocol    = "tcp"
    port_range  = "7701"
    source_tags = [local.tags.coordinator]
  }
}

resource "digitalocean_firewall" "database" {
  name = "${var.name}-database"
  tags = [local.tags.database]

  inbound_rule {
    protocol    = "tcp"
    port_range  = "5432"
    source_tags = [local.tags.coordinator]
  }
}
