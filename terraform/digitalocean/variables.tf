variable "name" {
  description = "Begins the name of everything made. Each cluster in an account needs its own."
  type        = string
  default     = "trawlnet"

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{2,39}$", var.name))
    error_message = "The name must be 3 to 40 lower-case letters, digits and hyphens, beginning with a letter."
  }
}

variable "region" {
  description = "Where everything runs. With a bucket, it must be a region that has Spaces."
  type        = string
  default     = "fra1"
}

variable "image" {
  description = "Any Debian or Ubuntu image. It applies to new droplets only."
  type        = string
  default     = "debian-13-x64"
}

variable "ssh_key_names" {
  description = "The keys that may log in as root, by their names in the DigitalOcean account."
  type        = set(string)

  validation {
    condition     = length(var.ssh_key_names) > 0
    error_message = "Name at least one SSH key, or Ansible cannot log in."
  }
}

variable "ssh_sources" {
  description = "The networks that may reach SSH, which is the only port open to the outside."
  type        = list(string)
  default     = ["0.0.0.0/0", "::/0"]
}

variable "worker_count" {
  description = "How many workers to run. Changing it leaves the other droplets as they are."
  type        = number
  default     = 4

  validation {
    condition     = var.worker_count >= 0 && var.worker_count == floor(var.worker_count)
    error_message = "The worker count must be a whole number, 0 or more."
  }
}

variable "worker_size" {
  description = "The size of each worker's droplet."
  type        = string
  default     = "s-1vcpu-1gb"
}

variable "coordinator_size" {
  description = "The size of each coordinator's droplet."
  type        = string
  default     = "s-4vcpu-8gb"
}

variable "standby" {
  description = "Whether to add a second coordinator, which takes over when the first fails."
  type        = bool
  default     = false

  validation {
    condition     = !var.standby || var.database != "coordinator"
    error_message = "A standby cannot outlive a database on the first coordinator: set database to \"droplet\" or \"managed\"."
  }
}

variable "database" {
  description = "Where PostgreSQL runs: on the \"coordinator\", on a \"droplet\" of its own, or \"managed\". Changing it moves no data."
  type        = string
  default     = "coordinator"

  validation {
    condition     = contains(["coordinator", "droplet", "managed"], var.database)
    error_message = "The database must be \"coordinator\", \"droplet\" or \"managed\"."
  }
}

variable "database_size" {
  description = "The size of the database's droplet or managed node. By default, 4 vCPUs and 8 GB."
  type        = string
  default     = null
}

variable "bucket" {
  description = "The name of a Spaces bucket to make for the pages' bodies. Without one, PostgreSQL keeps them."
  type        = string
  default     = null
}

variable "inventory_path" {
  description = "Where to write the Ansible inventory."
  type        = string
}
