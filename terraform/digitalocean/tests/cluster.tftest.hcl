mock_provider "digitalocean" {
  mock_resource "digitalocean_droplet" {
    defaults = { ipv4_address = "203.0.113.7", ipv4_address_private = "10.114.0.7" }
  }

  mock_resource "digitalocean_database_cluster" {
    defaults = { user = "doadmin", password = "secret", private_host = "db.internal", port = 25060, database = "defaultdb" }
  }
}

mock_provider "local" {}

variables {
  ssh_key_names  = ["laptop"]
  inventory_path = "hosts.yml"
}

run "defaults" {
  assert {
    condition = { for host, droplet in digitalocean_droplet.host : host => droplet.size } == {
      coordinator-1 = "s-4vcpu-8gb"
      worker-1      = "s-1vcpu-1gb"
      worker-2      = "s-1vcpu-1gb"
      worker-3      = "s-1vcpu-1gb"
      worker-4      = "s-1vcpu-1gb"
    }
    error_message = "The default is one large droplet and four small ones."
  }

  assert {
    condition     = length(digitalocean_database_cluster.managed) + length(digitalocean_spaces_bucket.bodies) == 0
    error_message = "Nothing else is paid for unless it is asked for."
  }

  assert {
    condition     = keys(yamldecode(local_file.inventory.content).all.children.databases.hosts) == ["coordinator-1"]
    error_message = "PostgreSQL shares the coordinator's droplet."
  }

  assert {
    condition     = local.hosts.worker-1.ansible_host == "203.0.113.7" && local.hosts.worker-1.trawlnet_address == "10.114.0.7"
    error_message = "Ansible uses the public address, and the cluster the private one."
  }
}

run "only_ssh_is_open" {
  assert {
    condition = flatten([
      for firewall in [digitalocean_firewall.outside, digitalocean_firewall.coordinator, digitalocean_firewall.worker, digitalocean_firewall.database] :
      [for rule in firewall.inbound_rule : rule.port_range if try(length(rule.source_addresses), 0) > 0]
    ]) == ["22"]
    error_message = "Every port but SSH admits the cluster's own droplets only."
  }

  assert {
    condition = alltrue([
      for droplet in digitalocean_droplet.host : contains(digitalocean_firewall.outside.tags, one(droplet.tags))
    ])
    error_message = "Every droplet is behind the firewall."
  }

  assert {
    condition     = one(digitalocean_firewall.database.inbound_rule).source_tags == toset(["trawlnet-coordinator"])
    error_message = "Only coordinators reach PostgreSQL."
  }
}

run "more_workers" {
  variables {
    worker_count = 12
  }

  assert {
    condition     = length(yamldecode(local_file.inventory.content).all.children.workers.hosts) == 12
    error_message = "The inventory lists every worker."
  }
}

run "standby_and_database_droplet" {
  variables {
    standby  = true
    database = "droplet"
  }

  assert {
    condition     = join(" ", concat(local.groups.coordinators, local.groups.databases)) == "coordinator-1 coordinator-2 database"
    error_message = "Both coordinators and the database have droplets of their own."
  }
}

run "managed_database_and_bucket" {
  variables {
    database = "managed"
    bucket   = "pages"
  }

  assert {
    condition = yamldecode(local_file.inventory.content).all.vars == {
      trawlnet_database_url      = "postgres://doadmin@db.internal:25060/defaultdb?sslmode=require"
      trawlnet_database_password = "secret"
      trawlnet_bodies            = "s3://pages/bodies"
      trawlnet_s3_endpoint       = "https://fra1.digitaloceanspaces.com"
    }
    error_message = "The inventory says how to reach both."
  }

  assert {
    condition     = length(local.groups.databases) == 0
    error_message = "Ansible installs no PostgreSQL."
  }

  assert {
    condition     = one(digitalocean_database_firewall.managed[0].rule).value == "trawlnet-coordinator"
    error_message = "Only coordinators reach the managed database."
  }
}

run "refuses_a_standby_that_would_die_with_the_database" {
  command = plan

  variables {
    standby = true
  }

  expect_failures = [var.standby]
}

run "refuses_droplets_with_no_key" {
  command = plan

  variables {
    ssh_key_names = []
  }

  expect_failures = [var.ssh_key_names]
}
