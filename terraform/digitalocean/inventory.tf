locals {
  hosts = {
    for host, droplet in digitalocean_droplet.host : host => {
      ansible_host     = droplet.ipv4_address
      ansible_user     = "root"
      trawlnet_address = droplet.ipv4_address_private
      # Addresses are reused, so SSH remembers each host's key by the droplet's ID.
      ansible_ssh_common_args = "-o StrictHostKeyChecking=accept-new -o HostKeyAlias=droplet-${droplet.id}"
    }
  }

  groups = {
    coordinators = local.coordinators
    workers      = local.workers
    databases    = var.database == "coordinator" ? ["coordinator-1"] : local.databases
  }

  database_settings = [
    for db in digitalocean_database_cluster.managed : {
      trawlnet_database_url      = "postgres://${db.user}@${db.private_host}:${db.port}/${db.database}?sslmode=require"
      trawlnet_database_password = db.password
    }
  ]

  bucket_settings = [
    for bucket in digitalocean_spaces_bucket.bodies : {
      trawlnet_bodies      = "s3://${bucket.name}/bodies"
      trawlnet_s3_endpoint = "https://${bucket.region}.digitaloceanspaces.com"
    }
  ]

  inventory = {
    all = {
      hosts    = local.hosts
      children = { for group, hosts in local.groups : group => { hosts = { for host in hosts : host => {} } } }
      vars     = merge(concat(local.database_settings, local.bucket_settings)...)
    }
  }
}

resource "local_file" "inventory" {
  filename        = var.inventory_path
  file_permission = "0600"
  content         = sensitive("# Terraform writes this file.\n${yamlencode(local.inventory)}")
}
